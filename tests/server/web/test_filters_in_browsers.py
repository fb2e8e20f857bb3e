from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.pages import PHONE, off_screen, walk
from tests.support.samples import answer, error, generation, rag, tool

LONG = "unbroken_" * 12
ODD = ("a/../b", "/", "../", "..\\x", "%2e%2e", "a?b#c&d=+", "客服 台")


@pytest.fixture(scope="module", autouse=True)
def shift(site):
    """An outage with a release two days ago, then a third release and a quiet last hour."""
    clock = site.clock
    site.send(*(rag(version="v1", time=clock.ago(minutes=20 + n)) for n in range(30)))
    site.watch([error(version="v2", segment="web", time=clock.ago(seconds=n)) for n in range(40)])
    for _ in range(4):
        clock.advance(minutes=10)
        site.watch([rag(version="v2") for _ in range(25)])
    clock.advance(days=2)
    site.send(
        rag(version="v3", time=clock.ago(hours=3), input="Where is my <b>refund</b>?", id="asked"),
        rag(version="v3", segment="web", output="No refund is due.", input_tokens=1200),
        error(version="v3", segment="app", error="the refund service timed out"),
        answer(app="..", id="of .."),
        answer(app=".", id="of ."),
        answer(app="..", suite="..", case="one"),
        answer(app="@..", id="of @.."),
        *(answer(app=name) for name in ODD),
    )
    site.run("index")


def query_of(address):
    return dict(parse_qsl(urlsplit(address).query))


def choose(page, label, option):
    with page.expect_navigation():
        page.get_by_label(label).select_option(option)


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("/apps/desk", "2 requests", "1 request"),
        ("/traces?app=desk&version=v3", "3 traces", "2 traces"),
    ],
)
def test_after_back_a_filter_says_what_the_page_shows(site, visit, path, before, after):
    page = visit(site, path)
    label, option = ("Segment", "web") if "apps" in path else ("Outcome", "answered")
    choose(page, label, option)
    expect(page.locator("main")).to_contain_text(after)
    page.go_back()
    expect(page.locator("main")).to_contain_text(before)
    expect(page.get_by_label(label)).to_have_value("")


def test_a_counts_period_stays_until_another_window_is_chosen(site, visit):
    page = visit(site, "/apps/desk")
    page.get_by_role("link", name="2 requests").click()
    expect(page.get_by_label("Window").locator(":checked")).to_contain_text("18 Sep")
    choose(page, "Outcome", "answered")
    expect(page.locator("#total")).to_contain_text("1 trace,")
    choose(page, "Window", "24h")
    expect(page.locator("#total")).to_contain_text("2 traces")


def test_keys_move_through_the_filters_and_only_enter_applies_them(site, visit):
    page, asked = visit(site, "/traces"), []
    page.on("request", lambda request: request.is_navigation_request() and asked.append(request))
    page.get_by_label("Version").focus()
    page.keyboard.type("v3")
    page.keyboard.press("Tab")
    page.keyboard.type("app")
    page.get_by_label("Outcome").focus()
    for _ in range(4):
        page.keyboard.press("ArrowDown")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    wanted = {"version": "v3", "segment": "app", "outcome": "error"}
    assert [query_of(each.url) for each in asked] == [wanted]


def test_every_link_of_a_past_alert_opens_its_own_time(site, visit):
    [alert] = (each for each in site.alerts() if each["kind"] == "outage")
    page = visit(site, f"/alerts/{alert['id']}")
    links = page.eval_on_selector_all(
        "main a[href*='?']", "l => l.map(a => a.getAttribute('href'))"
    )
    assert {urlsplit(link).path for link in links} == {"/apps/desk", "/traces", "/compare"}
    yesterday = (site.clock.now - timedelta(days=1)).isoformat()
    for link in links:
        assert query_of(link)["start"] < query_of(link)["end"] < yesterday, link
    page.get_by_role("link", name="Compare releases").click()
    expect(page.locator("h1")).to_have_text("v2 against v1")
    page.go_back()
    page.locator("h1 a").click()
    expect(page.get_by_role("link", name="170 requests")).to_be_visible()
    choose(page, "Window", "1h")
    expect(page.get_by_role("link", name="2 requests")).to_be_visible()


def test_a_mistyped_filter_is_named_on_a_page_and_refused_by_the_api(site, visit):
    page = visit(site, "/traces?verison=v3&fbclid=1")
    expect(page.get_by_role("status")).to_contain_text("Did you mean version?")
    assert page.locator("[name=verison], [name=fbclid]").count() == 0
    assert site.http.get("/api/v1/traces?verison=v3").status_code == 422


@pytest.mark.parametrize("name", ["..", ".", "@.."])
def test_a_name_of_dots_has_a_live_link(site, visit, name):
    page = visit(site)
    page.get_by_role("link", name=name, exact=True).click()
    choose(page, "Window", "24h")
    expect(page.locator("h1")).to_have_text(name)
    page.get_by_role("link", name="1 request").click()
    page.locator("td a.cut").click()
    expect(page.locator("h1")).to_have_text(f"Trace of {name}")


def test_any_other_name_has_a_live_link(site, visit):
    page = visit(site)
    links = [page.get_by_role("link", name=n, exact=True).evaluate("a => a.href") for n in ODD]
    for name, link in zip(ODD, links, strict=True):
        page.goto(link)
        expect(page.locator("h1")).to_have_text(name)


def test_a_suite_of_dots_has_a_live_link(site, visit):
    page = visit(site, "/apps/@..")
    page.get_by_role("link", name="Suite ..").click()
    expect(page.locator("h1")).to_contain_text("Suite ..")


def test_a_search_begins_on_any_page_and_combines_with_the_filters(site, visit):
    page = visit(site, "/alerts")
    page.keyboard.press("/")
    with page.expect_navigation():
        page.keyboard.type("REFUND\n")
    expect(page.locator("td mark")).to_have_text(["refund"] * 3)
    expect(page.locator("tr", has_text="No refund is due")).to_contain_text("1,200")
    choose(page, "Outcome", "answered")
    expect(page.locator("#total")).to_contain_text("2 traces")
    page.keyboard.press("/")
    with page.expect_navigation():
        page.keyboard.type("timed out\n")
    expect(page.locator("#widened")).to_be_visible()
    expect(page.get_by_label("Outcome")).to_have_value("")
    expect(page.locator("#total")).to_contain_text("41 traces")
    page.goto("/traces?q=my+refund")
    expect(page.locator("td a.cut")).to_contain_text("Where is my <b>refund</b>?")
    page.locator("td a.cut").click()
    assert page.url.endswith("/traces/asked?q=my+refund")


def test_long_names_fit_a_phone(site, visit):
    names = dict.fromkeys(("app", "environment", "segment", "user", "session", "input"), LONG)
    steps = [tool(LONG, error=LONG, side_effect=True), generation(LONG, model=LONG)]
    site.send(
        *(answer(version=LONG + n, steps=steps, **names) for n in "12"),
        answer(suite=LONG, case=LONG, version=LONG + "1", **names),
    )
    site.run("index")
    page = visit(site, "/alerts", **PHONE)
    starts = f"/apps/{LONG}", f"/traces?q={LONG}&run={LONG}", f"/traces?q={LONG}", "/"
    faults = {address: fallen for address in walk(page, *starts) if (fallen := off_screen(page))}
    assert faults == {}
