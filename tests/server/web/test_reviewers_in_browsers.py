"""Each context of the browser is another person. They share one key, and run no script."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.command import cli
from tests.support.programs import eventually
from tests.support.proxy import ending_tls
from tests.support.receiver import receiving
from tests.support.revisits import draw, label
from tests.support.samples import answer
from tests.support.service import serving
from tidegauge.server.web.guard import needed

SETTINGS = """
public_url = "{public}"
[plans.weekly]
app = "desk"
double_review = 1
[plans.users]
app = "desk"
respondent = "user"
[plans.small]
app = "small"
[plans.a-plan-with-a-name-that-is-far-longer-than-a-phone-is-wide]
app = "uneven"
size = 10
stratify_by = ["segment"]
[plans.erased]
app = "erased"
[plans.erased-users]
app = "erased"
respondent = "user"
[plans.invited]
app = "small"
respondent = "user"
webhook.url = "{webhook}"
"""
PHONE = {"width": 390, "height": 800}
OFF_SCREEN = """() => [...document.querySelectorAll("main :is(a, button, td, th, dd)")]
    .filter(each => each.checkVisibility() && each.getBoundingClientRect().right > 390)
    .map(each => each.outerHTML)"""


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    with ending_tls(tmp_path_factory.mktemp("proxy")) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def api(browser, proxy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    database = "--database", f"sqlite:///{folder}/review.db"
    key = cli("keys", "create", "--scope", "admin", *database).stdout.strip()
    with ExitStack() as stack:
        app = stack.enter_context(receiving(lambda request: (410, "no such mailbox")))
        (folder / "settings.toml").write_text(
            SETTINGS.format(webhook=app.url, public=proxy.address)
        )
        arguments = "serve", "--config", "settings.toml", *database
        api = stack.enter_context(serving(*arguments, cwd=folder))
        api.reader = cli("keys", "create", "--scope", "read", *database).stdout.strip()
        api.key, api.http.headers["authorization"] = key, f"Bearer {key}"
        api.send(answer(id="one"), answer(id="two"))
        api.send(*(answer(id=f"s{n}", app="small", input=f"Question {n}") for n in range(4)))
        yield api


def sign_in(page, key):
    page.get_by_label("Key").fill(key)
    page.get_by_role("button", name="Sign in").click()


def person(browser, api, path, key=None, **options):
    page = browser.new_context(
        base_url=api.address, java_script_enabled=False, **options
    ).new_page()
    page.goto(path)
    sign_in(page, key or api.key)
    return page


def begin(page, name):
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Start").click()


def say(page, verdict, comment=None):
    if comment:
        page.get_by_label("Comment").fill(comment)
    page.locator(f"button[value={verdict}]").click()


def given(api, revisit, trace_id):
    labels = [each for each in api.trace(trace_id)["labels"] if each["revisit"] == revisit["id"]]
    return [(each["labeller"], each["verdict"], each["comment"]) for each in labels]


def test_a_second_reviewer_has_their_own_name_and_count_and_works_blind(browser, api):
    revisit, ids = draw(api)
    results = f"/revisits/{revisit['id']}"
    ann = person(browser, api, f"{results}/review")
    begin(ann, "Ann")
    say(ann, "fail", "wrong city")
    ann.get_by_role("link", name="Go back").click()
    say(ann, "unsure")
    say(ann, "fail")
    expect(ann.get_by_text("2 of 2 labelled")).to_be_visible()

    bob = person(browser, api, ann.url)
    expect(bob.get_by_role("alert")).to_contain_text("another browser")
    begin(bob, "ann")
    expect(bob.get_by_role("alert")).to_contain_text("another browser")
    begin(bob, "Bob")
    expect(bob.get_by_text("0 of 2 labelled")).to_be_visible()
    for path in (results, f"/traces/{ids[0]}", "/revisits"):
        bob.goto(path)
        assert "hidden" in bob.inner_text("main").lower()
        assert not any(each in bob.content() for each in ("Ann", "wrong city"))
    bob.get_by_role("link", name="Review").first.click()
    say(bob, "pass")
    say(bob, "pass")
    bob.goto(results)
    expect(bob.get_by_text("They differ on 2")).to_be_visible()
    assert given(api, revisit, ids[0]) == [("Ann", "unsure", "wrong city"), ("Bob", "pass", None)]


def test_a_label_outlives_the_end_of_a_sign_in(browser, api):
    revisit, ids = draw(api)
    page = person(browser, api, f"/revisits/{revisit['id']}/review")
    begin(page, "Ann")
    page.context.clear_cookies(name="tidegauge_session")
    say(page, "fail", 'a "bad" <city>')
    expect(page.get_by_role("status")).to_contain_text("not saved yet")
    sign_in(page, "mistyped")
    sign_in(page, api.key)
    expect(page.get_by_text("1 of 2 labelled")).to_be_visible()
    assert given(api, revisit, ids[0]) == [("Ann", "fail", 'a "bad" <city>')]


def test_a_double_click_draws_once(browser, api):
    page, before = person(browser, api, "/revisits"), api.get("revisits")["revisits"]
    page.get_by_role("button", name="Draw now").dblclick(delay=5)
    expect(page.get_by_role("heading", name="Revisit of plan")).to_be_visible()
    assert len(api.get("revisits")["revisits"]) == len(before) + 1


def test_a_users_second_tab_is_told_that_the_first_answer_stands(browser, api):
    revisit = draw(api, "users")[0]
    invited = api.get(f"revisits/{revisit['id']}/invitations")["invitations"][0]
    context = browser.new_context(base_url=api.address)
    first, second = context.new_page(), context.new_page()
    for tab in (first, second):
        tab.goto(f"/respond/{invited['link'].rpartition('/')[2]}")
    say(first, "fail")
    say(second, "pass")
    expect(second.get_by_role("alert")).to_contain_text("first answer stands")
    assert given(api, revisit, invited["trace_id"]) == [("respondent", "fail", None)]


def test_any_label_can_be_corrected_and_an_unsure_leaves_nothing_to_review(browser, api):
    revisit, ids = draw(api, "small")
    page = person(browser, api, f"/revisits/{revisit['id']}/review", viewport=PHONE)
    begin(page, "Ann")
    for verdict in ("pass", "unsure", "pass"):
        say(page, verdict)
    page.get_by_role("link", name="Change label 1").click()
    expect(page.get_by_role("status")).to_contain_text("label 1, which is ✓ pass")
    assert page.evaluate(OFF_SCREEN) == []
    say(page, "fail", "on second thought")
    say(page, "pass")
    verdicts = [given(api, revisit, each)[0][1] for each in ids]
    assert verdicts == ["fail", "unsure", "pass", "pass"]
    page.get_by_role("link", name="See the results").click()
    expect(page.get_by_text("1 marked unsure")).to_be_visible()
    expect(page.get_by_role("link", name="Review", exact=True)).to_have_count(0)
    page.get_by_role("link", name="Your labels").click()
    expect(page.get_by_role("link", name="Change label")).to_have_count(4)


def test_results_explain_their_weights_respect_the_population_and_fit_a_phone(browser, api):
    segments = ["rare" * 25] * 4 + ["common"] * 196
    api.send(*(answer(id=f"u{n}", app="uneven", segment=s) for n, s in enumerate(segments)))
    plan = "a-plan-with-a-name-that-is-far-longer-than-a-phone-is-wide"
    revisit, ids = draw(api, plan)
    rare = next(each for each in ids if int(each[1:]) < 4)
    verdicts = [label(each, "fail" if each == rare else "pass") for each in ids]
    api.post(f"revisits/{revisit['id']}/labels", verdicts)
    draw(api, plan)
    page = person(browser, api, "/revisits", viewport=PHONE)
    expect(page.get_by_role("link", name="Review", exact=True).first).to_be_in_viewport(ratio=1)
    for path in ("/revisits", f"/revisits/{revisit['id']}"):
        page.goto(path)
        expect(page.locator(".figure", has_text="1/10").first).to_contain_text("1.0% weighted")
        expect(page.locator("#weights")).to_contain_text("unequal chances")
        assert page.evaluate(OFF_SCREEN) == []
    advice = re.findall(r"takes ([\d,]+) verdicts", page.inner_text("#estimate"))
    assert [int(each) < 200 for each in advice] == [True] * 3


def test_a_reader_sees_a_failed_webhook_and_is_offered_nothing_that_they_cannot_use(browser, api):
    invited, revisit = draw(api, "invited")[0], draw(api, "small")[0]
    api.post(f"revisits/{revisit['id']}/labels", [label("s0", "fail")])
    eventually(lambda: "no such mailbox" in api.http.get("/revisits").text)
    page = person(browser, api, "/", api.reader, viewport=PHONE)
    of_invited = "/revisits", f"/revisits/{invited['id']}"
    for path in (*of_invited, f"/revisits/{revisit['id']}", "/apps/small", "/traces/s0"):
        page.goto(path)
        expect(page.locator("main form[method=post]")).to_have_count(0)
        links = page.evaluate("[...document.links].map(each => each.pathname)")
        assert {needed("GET", each) for each in links} == {"read"}, path
        if path in of_invited:
            expect(page.get_by_role("alert")).to_contain_text("no such mailbox")
            assert page.evaluate(OFF_SCREEN) == []
    page.goto(f"/revisits/{revisit['id']}/review")
    expect(page.get_by_role("alert")).to_contain_text("Your key may not do this")
    page.get_by_role("link", name="Go back").click()
    expect(page.get_by_role("navigation")).to_be_visible()


def test_whoever_had_an_erased_request_open_gets_a_sentence_and_a_way_on(browser, api):
    api.send(*(answer(id=f"erased-{n}", app="erased") for n in range(2)))
    revisit, ids = draw(api, "erased")
    reviewer = person(browser, api, f"/revisits/{revisit['id']}/review")
    begin(reviewer, "Ann")
    invited = api.get(f"revisits/{draw(api, 'erased-users')[0]['id']}/invitations")["invitations"]
    link = next(each["link"] for each in invited if each["trace_id"] == ids[0])
    user, reader = (reviewer.context.new_page() for _ in range(2))
    user.goto(f"/respond/{link.rpartition('/')[2]}")
    reader.goto(f"/traces/{ids[0]}")
    api.http.delete(f"/api/v1/traces/{ids[0]}")

    say(user, "fail")
    expect(user.get_by_role("alert")).to_contain_text("it asks about has been deleted.")
    say(reviewer, "fail")
    expect(reviewer.get_by_role("alert")).to_contain_text("That request was erased")
    say(reviewer, "pass")
    assert given(api, revisit, ids[1]) == [("Ann", "pass", None)]
    reader.get_by_role("link", name="JSON", exact=True).click()
    expect(reader.get_by_role("alert")).to_contain_text("No trace has the id")
    reader.goto("/traces?app=small&outcome=odd")
    reader.get_by_role("link", name="Reset the filter").click()
    expect(reader.get_by_text("Question 0")).to_be_visible()


@pytest.mark.parametrize("keeps_host", [True, False])
def test_signing_in_reviewing_and_signing_out_work_behind_tls(browser, api, proxy, keeps_host):
    """Where the proxy hides the host, `public_url` vouches for it."""
    proxy.port, proxy.keeps_host = api.port, keeps_host
    revisit, ids = draw(api, "small")
    page = browser.new_context(base_url=proxy.address, ignore_https_errors=True).new_page()
    page.goto(f"/revisits/{revisit['id']}/review")
    sign_in(page, api.key)
    begin(page, "Ann")
    say(page, "fail")
    expect(page.get_by_text("1 of 4 labelled")).to_be_visible()
    assert page.url.startswith(proxy.address)
    assert given(api, revisit, ids[0]) == [("Ann", "fail", None)]
    assert [(each["secure"], each["httpOnly"]) for each in page.context.cookies()] == [
        (True, True)
    ] * 2
    page.get_by_role("button", name="Sign out").click()
    page.goto("/revisits")
    expect(page.get_by_label("Key")).to_be_visible()


def test_a_proxy_that_is_not_the_public_url_is_named_as_the_cause(browser, api, tmp_path):
    with ending_tls(tmp_path) as unknown:
        unknown.port = api.port
        page = browser.new_context(ignore_https_errors=True).new_page()
        page.goto(unknown.address)
        sign_in(page, api.key)
        expect(page.get_by_role("alert")).to_contain_text("behind a proxy")
