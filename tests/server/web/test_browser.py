import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.pages import PHONE, off_screen, walk
from tests.support.samples import answer, generation, rag, tool
from tests.support.service import serving

MARKUP = "<img src=x onerror=alert(1)>\"/?#'{{7*7}}"


@pytest.fixture(scope="module")
def demo(browser):
    with serving("demo") as api:
        yield api


def test_two_clicks_lead_from_the_alert_to_a_trace_with_its_sign(demo, visit):
    page = visit(demo)
    page.get_by_role("link", name="Retrieval drift").click()
    page.locator("#examples a").first.click()
    expect(page.locator("#signs")).to_contain_text("little to do with the question")
    expect(page.locator(".path li", has_text="Retrieval")).to_contain_text("unverified")


def test_a_reviewer_labels_by_keyboard_blind_and_the_estimate_follows(demo, visit):
    page = visit(demo, "/revisits")
    page.get_by_role("link", name="Review").click()
    page.get_by_label("Your name").press_sequentially("tester\n")
    for done, key in enumerate("p4pp"):
        expect(page.get_by_text(f"{done} of 12 labelled")).to_be_visible()
        page.wait_for_load_state()
        assert not {"opinion", "unverified", "failed"} & set(page.inner_text("main").split())
        with page.expect_navigation():
            page.keyboard.press(key)
    review = page.url
    page.keyboard.press("r")
    expect(page.locator("#estimate .figure").first).to_contain_text("25.0%")
    page.goto(review)
    for key in "bf":
        with page.expect_navigation():
            page.keyboard.press(key)
    page.keyboard.press("r")
    expect(page.locator("#estimate .figure").first).to_contain_text("50.0%")


def test_every_kind_of_page_fits_a_phone_and_ignores_a_foreign_parameter(demo, visit):
    page, faults, kinds = visit(demo, **PHONE), {}, set()
    for address in walk(page, "/traces?q=hotel", "/", adding="utm_source=mail"):
        kinds.add(address.partition("?")[0].split("/")[1])
        if fallen := off_screen(page):
            faults[address] = fallen
        assert page.get_by_role("searchbox").is_visible(), address
        assert "no filter called" not in page.inner_text("main"), address
    assert faults == {}
    assert {"apps", "suites", "judges", "ingest", "alerts", "revisits", "compare"} < kinds
    assert {"traces", "sessions", "cases"} < kinds


def test_a_revisits_tables_stay_inside_their_cards_at_a_desk(demo, visit):
    page = visit(demo, "/revisits", viewport={"width": 1280, "height": 800})
    page.get_by_role("link", name="daily").click()
    expect(page.get_by_text("The automatic checks")).to_be_visible()
    page.wait_for_load_state()
    spilling = "cards => cards.filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText)"
    assert page.locator(".card").evaluate_all(spilling) == []


def test_the_list_narrows_to_a_judges_verdicts_and_disagreements(demo, visit):
    page, totals = visit(demo, "/traces?judge=simulated-judge&disagreement=any"), []
    for label, option in (("Verdict", "pass"), ("Disagreement", "false_accept")):
        totals.append(int(page.inner_text("#total b")))
        with page.expect_navigation():
            page.get_by_label(label).select_option(option)
    # Where the judge passed a request and people disagreed, it accepted it falsely.
    assert totals[0] > totals[1] == int(page.inner_text("#total b")) > 0


def test_a_new_user_runs_the_snippet_and_markup_stays_text(visit, tmp_path):
    with serving("serve", cwd=tmp_path) as api:
        page = visit(api)
        subprocess.run(page.inner_text("#first-trace"), shell=True, check=True, capture_output=True)
        assert api.rates("travel-desk")["failure.generation"]["numerator"] == 1

        names = dict.fromkeys(("id", "app", "version", "segment", "user", "input"), MARKUP)
        api.send(rag(f"{MARKUP} 每晚９９０元", **names))
        page.reload()
        page.get_by_role("link", name=MARKUP).click()
        expect(page.locator("h1")).to_have_text(MARKUP)
        page.get_by_label("Segment").select_option(MARKUP)
        page.wait_for_url("**segment=*")
        page.get_by_role("link", name="1/1").first.click()
        page.locator("td").get_by_role("link", name=MARKUP).click()
        expect(page.locator("h1")).to_have_text(f"Trace {MARKUP}")
        expect(page.locator("mark").first).to_contain_text("９９０")
        assert page.locator("main img").count() == 0

        steps = [tool(f"step_{n}", error="502" if n == 4321 else None) for n in range(4999)]
        api.send(answer(id="long", steps=[*steps, generation()]))
        page.goto("/traces/long")
        expect(page.locator(".step.failed")).to_contain_text("step_4321")
        assert page.locator(".step").count() == 100

        api.post("traces", [answer(environment="e" * 128), answer(sample_rate=2)])
        phone = visit(api, "/ingest", **PHONE)
        cause = phone.locator("td", has_text="sample_rate").bounding_box()
        assert cause["width"] > 300 > cause["x"]
        assert off_screen(phone) == []
