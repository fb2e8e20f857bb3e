import html
import json
import re

import pytest

from tests.support.samples import ANSWER, POLICY, QUESTION, answer, error, generation, rag, tool
from tests.support.spans import TRACE_ID, export, llm, span

SYSTEM = {"role": "system", "content": "You book trips."}
CALL = {"id": "c1", "function": {"name": "find_booking", "arguments": '{"code": "AB-20931"}'}}
EARLIER = [
    SYSTEM,
    {"role": "user", "content": "Find my booking"},
    {"role": "assistant", "content": "One moment.", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "Lisbon, in May"},
    {"role": "assistant", "content": "You fly to Portugal."},
]
ASKED = {"role": "user", "content": QUESTION}
TOLD = {"role": "assistant", "content": ANSWER}
IN_ORDER = [
    *("You book trips.", "Find my booking", "One moment.", '{"code": "AB-20931"}'),
    *("Lisbon, in May", "You fly to Portugal.", QUESTION, ANSWER),
]


def read(service, path, **query):
    reply = service.http.get(path, params=query or None)
    assert reply.status_code == 200, reply.text
    return html.unescape(reply.text if "q" in query else re.sub("</?mark[^>]*>", "", reply.text))


def assert_once_and_in_order(page, texts):
    assert [page.count(text) for text in texts] == [1] * len(texts)
    assert sorted(texts, key=page.index) == texts


def link(page, label):
    return re.search(rf'href="([^"]*)"[^>]*>{re.escape(label)}', page)[1]


def test_messages_show_once_each_and_in_order(lite):
    lite.send({"id": "t", "app": "desk", "messages": [*EARLIER, ASKED, TOLD]})
    assert_once_and_in_order(read(lite, "/traces/t"), IN_ORDER)


def test_spans_show_the_earlier_turns_and_calls_of_their_prompt(lite):
    export(lite, span(1), llm(prompt=json.dumps([*EARLIER, ASKED])))
    assert_once_and_in_order(read(lite, f"/traces/{TRACE_ID}"), IN_ORDER)


def test_a_call_with_a_span_is_not_shown_again_from_the_next_prompt(lite):
    called = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find_booking"}
    export(lite, span(1), span(2, 1, called), llm(prompt=json.dumps(EARLIER[:4])))
    assert_once_and_in_order(read(lite, f"/traces/{TRACE_ID}"), [*IN_ORDER[:5], ANSWER])


def test_another_model_call_shows_only_what_its_prompt_adds(lite):
    routing = [{"role": "system", "content": "Pick a desk."}, ASKED]
    router = llm(2, output="hotels", prompt=json.dumps(routing))
    export(lite, span(1), router, llm(prompt=json.dumps([SYSTEM, ASKED])))
    texts = ["You book trips.", QUESTION, "Pick a desk.", ANSWER]
    assert_once_and_in_order(read(lite, f"/traces/{TRACE_ID}"), texts)


def test_a_later_call_that_writes_a_title_is_not_taken_for_the_conversation(lite):
    titling = [{"role": "system", "content": "Name it."}, {"role": "user", "content": "A chat"}]
    said = {"input.value": QUESTION, "output.value": ANSWER}
    root = span(1, attributes={"openinference.span.kind": "CHAIN"} | said)
    title = llm(3, output="Hotels", prompt=json.dumps(titling))
    export(lite, root, llm(2, prompt=json.dumps([SYSTEM, ASKED])), title)
    texts = ["You book trips.", QUESTION, ANSWER, "Name it."]
    assert_once_and_in_order(read(lite, f"/traces/{TRACE_ID}"), texts)


def test_a_call_that_nothing_answered_shows_its_arguments(lite):
    reply = {"gen_ai.output.messages": json.dumps([EARLIER[2]])}
    asked = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": json.dumps(EARLIER[:2])}
    export(lite, span(1), span(2, 1, asked | reply))
    assert_once_and_in_order(read(lite, f"/traces/{TRACE_ID}"), IN_ORDER[:4])


def test_a_new_input_follows_the_messages_that_came_before_it(lite):
    lite.send(answer(id="t", messages=EARLIER))
    assert_once_and_in_order(read(lite, "/traces/t"), IN_ORDER)


def test_steps_stand_between_the_question_and_the_answer_and_a_blocked_draft_shows(lite):
    steps = [rag()["steps"][0], generation("A rude draft")]
    lite.send(answer(id="t", steps=steps))
    assert_once_and_in_order(read(lite, "/traces/t"), [QUESTION, POLICY, "A rude draft", ANSWER])


def test_a_long_run_opens_at_its_failure_and_every_call_can_be_reached(lite):
    steps = [tool(f"call_{n}_", error="502" if n == 150 else None) for n in range(250)]
    lite.send(answer(id="t", steps=steps))
    page = read(lite, "/traces/t")
    assert ["call_150_" in page, "call_1_" in page] == [True, False]
    pages = [read(lite, link(page, "← Earlier")), page, read(lite, link(page, "Later →"))]
    assert all(QUESTION in each and ANSWER in each for each in pages)
    assert len(set(re.findall(r"call_\d+_", "".join(pages)))) == 250


def test_content_that_is_masked_expired_or_erased_is_said_to_be(start, sqlite_url, clock):
    service = start(sqlite_url, mask=["email"], retention={"content": "1d"})
    service.send(answer(id="t", session="s", input="I am ann@example.org"), answer(id="plain"))
    assert "were masked" not in read(service, "/traces/plain")
    assert all("were masked" in read(service, path) for path in ("/traces/t", "/sessions/s"))
    clock.advance(days=2)
    service.run("expire")
    for path in ("/traces/t", "/sessions/s"):
        page = read(service, path)
        assert ["request has expired" in page, "Not captured" in page] == [True, False]
    service.http.delete("/api/v1/traces/t")
    assert "was erased" in service.http.get("/traces/t").text
    assert service.http.get("/sessions/s").status_code == 404


def test_a_session_is_whole_and_oldest_first_and_repeats_no_turn(service, clock):
    messages, said = [SYSTEM], ["You book trips."]
    traces = []
    for n in range(23):
        said += [f"Question {n}?", f"Reply {n}."]
        turn = [{"role": "user", "content": said[-2]}, {"role": "assistant", "content": said[-1]}]
        messages = [*messages, *turn]
        time = clock.ago(hours=23 - n)
        traces.append({"id": f"t{n}", "app": "desk", "session": "s", "time": time})
        traces[-1]["messages"] = messages
    service.send(*reversed(traces))
    first = read(service, "/sessions/s")
    second = read(service, link(first, "Later →"))
    assert_once_and_in_order(first + second, said)
    assert link(second, "Request 22") == "/traces/t21"
    back = link(read(service, "/traces/t21"), "s</a>")
    assert back == f"{link(first, 'Later →')}#request-22"


def test_a_session_keeps_what_was_said_again_and_turns_of_requests_that_it_lacks(lite, clock):
    yes, done = {"role": "user", "content": "Yes!"}, {"role": "assistant", "content": "Done!"}
    for minutes, turns in ((2, 1), (1, 3)):
        time, messages = clock.ago(minutes=minutes), [yes, done] * turns
        lite.send({"app": "desk", "session": "s", "time": time, "messages": messages})
    assert re.findall("Yes!|Done!", read(lite, "/sessions/s")) == ["Yes!", "Done!"] * 3


def test_a_session_shows_outcomes_errors_and_ratings(lite, clock):
    lite.send(answer(id="a", session="s", time=clock.ago(minutes=1)), error(session="s"))
    lite.post("feedback", {"trace_id": "a", "value": 2, "scale": [1, 5], "comment": "Too vague"})
    texts = [">answered<", "unsatisfied", "2 on 1 to 5", "Too vague", "upstream timed out"]
    assert_once_and_in_order(read(lite, "/sessions/s"), texts)


def test_sessions_of_different_apps_and_environments_are_never_pooled(lite):
    lite.send(
        answer(session="s", input="At the desk"),
        answer(session="s", input="On staging", environment="staging"),
        answer(session="s", input="In the shop", app="shop"),
    )
    shown = "At the desk|On staging|In the shop"
    choice, desk = read(lite, "/sessions/s"), read(lite, "/sessions/s", app="desk")
    assert re.findall(shown, choice) == []
    assert re.findall(shown, read(lite, link(choice, "shop "))) == ["In the shop"]
    assert re.findall(shown, desk) == ["At the desk"]
    assert re.findall(shown, read(lite, link(desk, "desk (staging)"))) == ["On staging"]


@pytest.mark.parametrize("path", ["/sessions/other", "/sessions/s?app=other", "/sessions/"])
def test_an_unknown_session_is_a_page_that_says_so(lite, path):
    lite.send(answer(session="s"), answer())
    reply = lite.http.get(path)
    assert (reply.status_code, "o session has the id" in reply.text) == (404, True)


def test_a_search_opens_the_page_of_its_match(lite):
    steps = [tool(f"call_{n}", result="a needle" if n == 150 else "hay") for n in range(160)]
    lite.send(answer(id="t", steps=steps))
    assert "a needle" not in read(lite, "/traces/t")
    assert 'a <mark class="found">needle</mark>' in read(lite, "/traces/t", q="NEEDLE")


def test_a_search_is_marked_in_errors_and_comments_and_an_id_marks_nothing(lite):
    lite.send(error(id="t", user="upstream"))
    lite.post("feedback", {"trace_id": "t", "value": "down", "comment": "我要退款"})
    page = read(lite, "/traces/t", q='"timed out" 退款')
    assert re.findall('<mark class="found">(.*?)<', page) == ["timed out", "退款"]
    assert ["matches 1 turn" in page, link(page, "a comment")] == [True, "#opinions"]
    assert "The search" not in read(lite, "/traces/t", q="upstream")
