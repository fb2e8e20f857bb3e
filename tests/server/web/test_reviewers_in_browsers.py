"""Each context of the browser is another person. They share one key, and run no script."""

import pytest
from playwright.sync_api import expect

from tests.support.command import cli
from tests.support.revisits import draw
from tests.support.samples import answer
from tests.support.service import serving

SETTINGS = """
[plans.weekly]
app = "desk"
double_review = 1
[plans.users]
app = "desk"
respondent = "user"
"""


@pytest.fixture(scope="module")
def api(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    (folder / "settings.toml").write_text(SETTINGS)
    database = "--database", f"sqlite:///{folder}/review.db"
    key = cli("keys", "create", "--scope", "admin", *database).stdout.strip()
    with serving("serve", "--config", "settings.toml", *database, cwd=folder) as api:
        api.key, api.http.headers["authorization"] = key, f"Bearer {key}"
        api.send(answer(id="one"), answer(id="two"))
        yield api


def sign_in(page, key):
    page.get_by_label("Key").fill(key)
    page.get_by_role("button", name="Sign in").click()


def person(browser, api, path):
    page = browser.new_context(base_url=api.address, java_script_enabled=False).new_page()
    page.goto(path)
    sign_in(page, api.key)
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
