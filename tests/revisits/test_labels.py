import csv
import io

import pytest

from tests.support.command import cli
from tests.support.receiver import receiving
from tests.support.revisits import PLANS, draw, label, labelled, population
from tests.support.samples import answer, counts, error
from tidegauge.revisits.labels import labels

FAILURE = "failure.end_to_end"


@pytest.fixture
def desk(start, sqlite_url):
    service = start(sqlite_url, plans={"weekly": PLANS["weekly"] | {"double_review": 0.25}})
    service.send(*population())
    return service


def test_repeated_revisits_cover_the_true_rate_which_feedback_misses(start, database_url):
    service, traces = start(database_url, plans=PLANS), population()
    service.send(*traces)
    ids = [each["id"] for each in traces]
    raters = [each for n, each in enumerate(ids) if n % (20 if each.startswith("bad") else 2) == 0]
    service.post("feedback", [{"trace_id": each, "value": "good" in each} for each in raters])
    truth, covered = sum(each.startswith("bad") for each in ids) / len(ids), 0
    for _ in range(20):
        revisit = labelled(service)
        rate = service.rates(frame="revisit", revisit=revisit["id"])[FAILURE]
        covered += rate["low"] <= truth <= rate["high"]
    assert covered >= 14  # Seeds are fresh; at 95% coverage this fails three times in 100,000.
    _, checks, feedback = service.get(f"revisits/{revisit['id']}/results")["side_by_side"]
    assert checks["rate"]["high"] < 0.02 < truth / 2
    assert feedback["rate"]["value"] < truth / 3
    assert service.gauge("revisit_failure_denominator", plan="weekly", layer="end_to_end") == [40]


def test_only_human_labels_on_drawn_items_count(desk):
    revisit, ids = draw(desk)
    other = draw(desk)[0]
    given = [label(ids[0], "fail", layer="Tool"), label(ids[1], "unsure"), label("not-drawn")]
    given += [label(each, "fail", labeller="m", labeller_kind="model") for each in ids]
    reply = desk.post(f"revisits/{revisit['id']}/labels", given)
    assert [each["index"] for each in reply["rejected"]] == [2]
    rates = desk.rates(frame="revisit", revisit=revisit["id"])
    assert (counts(rates["first_failure.tool"]), counts(rates["response"])) == ((1, 1), (1, 40))
    assert rates[FAILURE]["worst_case"][0] < 0.01
    assert desk.rates(frame="revisit", revisit=other["id"])[FAILURE]["value"] is None


def test_the_first_reviewer_assigned_counts_and_disagreement_is_kept(desk):
    revisit, ids = draw(desk)
    path = f"revisits/{revisit['id']}"
    assert [desk.post(f"{path}/next", {"labeller": who})["trace_id"] for who in "abca"] == [
        ids[0],
        ids[0],
        ids[1],
        ids[0],
    ]
    desk.post(f"{path}/labels", [label(ids[0], "pass", labeller="b"), label(ids[0], "fail")])
    desk.post(f"{path}/labels", [label(i, "pass", labeller=who) for i in ids[1:4] for who in "ab"])
    results = desk.get(f"{path}/results")
    assert counts(results["reading"]["rates"][FAILURE]) == (1, 4)
    assert results["disagreements"] == [
        {"trace_id": ids[0], "verdicts": {"a": "fail", "b": "pass"}}
    ]
    assert (results["reviewer_kappa"]["n"], results["reviewer_kappa"]["value"]) == (4, 0)


def test_an_item_that_was_opened_and_left_goes_to_someone_else(start, sqlite_url, clock):
    service = start(sqlite_url, plans=PLANS)
    service.send(answer(id="only"))
    path = f"revisits/{draw(service)[0]['id']}/next"
    assert service.post(path, {"labeller": "a"})["trace_id"] == "only"
    assert service.post(path, {"labeller": "b"})["trace_id"] is None
    clock.advance(minutes=31)
    assert service.post(path, {"labeller": "b"})["content"]["output"] == answer()["output"]


def test_a_label_after_the_deadline_is_refused(desk, clock):
    revisit, ids = draw(desk)
    clock.advance(days=8)
    reply = desk.http.post(f"/api/v1/revisits/{revisit['id']}/labels", json=[label(ids[0])])
    assert (reply.status_code, reply.json()["code"]) == (409, "revisit_closed")


def test_labels_say_how_often_the_checks_were_right(start, sqlite_url):
    service = start(sqlite_url, plans=PLANS)
    service.send(error(id="bad-1"), error(id="good-1"), answer(id="bad-2"), answer(id="bad-3"))
    checks = service.get(f"revisits/{labelled(service)['id']}/results")["checks"]
    assert (counts(checks["caught"]), counts(checks["confirmed"])) == ((1, 3), (1, 2))


def test_a_sheet_comes_back_from_a_spreadsheet_that_made_numbers_of_its_ids(
    start, sqlite_url, tmp_path, clock
):
    clock.advance(days=-1)
    service = start(sqlite_url, plans={"weekly": {"app": "desk", "deadline": "500w"}})
    service.send(answer(id="007", output="=SUM(1)"), answer(id="b"), answer(id="c"))
    revisit = draw(service)[0]["id"]
    exported = cli("revisit", "export", revisit, "--database", sqlite_url).stdout
    rows = {row["trace_id"]: row for row in csv.DictReader(io.StringIO(exported.lstrip("\ufeff")))}
    assert rows["007"]["output"] == "'=SUM(1)"
    rows["007"] |= {"trace_id": "7", "verdict": "FAIL", "layer": "Generation"}
    rows["b"] |= {"verdict": "pass", "content": "c0000"}
    with (tmp_path / "sheet.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows["b"].keys(), delimiter=";")
        writer.writeheader()
        writer.writerows(rows.values())
    who = "--labeller", "a", "--labeller-kind", "human"
    result = cli("revisit", "import", revisit, file.name, *who, "--database", sqlite_url)
    assert result.returncode == 2
    assert "no longer what was labelled" in result.stderr
    assert counts(service.rates(frame="revisit")["first_failure.generation"]) == (1, 1)
    shown = cli("revisit", "show", revisit, "--database", sqlite_url).stdout
    assert "Failed an automatic check" in shown


def test_the_app_is_sent_a_link_for_each_user(start, sqlite_url):
    with receiving() as app:
        plan = {"app": "desk", "respondent": "user", "webhook": {"url": app.url}}
        service = start(sqlite_url, plans={"weekly": plan})
        service.send(answer(id="one", user="u1"), answer(id="two", user="u2"))
        draw(service)
        service.run("deliver")
    sent = [each for request in app.requests for each in request.json["invitations"]]
    assert sorted((each["trace_id"], each["user"]) for each in sent) == [
        ("one", "u1"),
        ("two", "u2"),
    ]
    assert len({each["link"] for each in sent}) == 2
    assert {*sent[0]} == {"revisit", "trace_id", "user", "question", "link", "expires_at"}
    assert answer()["output"] not in str(sent)


def test_a_name_in_another_case_corrects_its_own_label_and_keeps_the_comment(desk):
    revisit, ids = draw(desk)
    path = f"revisits/{revisit['id']}"
    assert {desk.post(f"{path}/next", {"labeller": n})["trace_id"] for n in "aAa"} == {ids[0]}
    desk.post(f"{path}/labels", [label(ids[0], "fail", comment="wrong city")])
    reply = desk.post(f"{path}/labels", [label(ids[0], "pass", labeller="A")])
    assert reply["warnings"] == ["a label replaced the earlier verdict of 'a'"]
    [kept] = desk.trace(ids[0])["labels"]
    assert (kept["labeller"], kept["verdict"], kept["comment"]) == ("a", "pass", "wrong city")


def test_stored_labels_whose_names_differ_in_case_both_stay(desk, clock):
    revisit, ids = draw(desk)
    rows = [(ids[0], revisit["id"], n, "human", t, clock(), "fail") for t, n in enumerate("aA", 1)]
    for row in rows:
        desk.runtime.database.transact(lambda db, row=row: db.execute(labels.insert().values(row)))
    desk.post(f"revisits/{revisit['id']}/labels", [label(ids[0], "pass", labeller="A")])
    kept = [(each["labeller"], each["verdict"]) for each in desk.trace(ids[0])["labels"]]
    assert kept == [("a", "fail"), ("A", "pass")]


def test_a_new_draw_leaves_the_gauges_until_it_has_labels(desk, clock):
    labelled(desk)
    clock.advance(minutes=1)
    revisit, ids = draw(desk)
    desk.post(f"revisits/{revisit['id']}/next", {"labeller": "a"})
    assert desk.gauge("revisit_failure_denominator", layer="end_to_end") == [40]
    assert desk.rates(frame="revisit")[FAILURE]["value"] is None
    desk.post(f"revisits/{revisit['id']}/labels", [label(ids[0])])
    clock.advance(minutes=1)
    assert desk.gauge("revisit_failure_denominator", layer="end_to_end") == [1]
