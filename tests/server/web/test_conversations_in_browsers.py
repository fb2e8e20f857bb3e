import pytest
from playwright.sync_api import expect

from tests.support.samples import answer, tool
from tests.support.service import serving
from tests.support.spans import TRACE_ID, export, llm, span

MARKUP = "<img src=x onerror=alert(1)>/../?#%2F{{7*7}}"
LONG = f"{MARKUP} {'and so on ' * 3000}order AB-20931 is the last word"


@pytest.fixture(scope="module")
def api(browser, tmp_path_factory):
    with serving("serve", cwd=tmp_path_factory.mktemp("conversations")) as api:
        steps = [tool(MARKUP, arguments={MARKUP: "x" * 300}, result=MARKUP)]
        api.send(answer(id="t", session=MARKUP, user=MARKUP, input=LONG, steps=steps))
        export(api, span(1, attributes={"session.id": ".."}), llm())
        yield api


def test_a_long_text_is_folded_and_can_be_read_whole_with_no_script(api, visit):
    page = visit(api, "/traces/t", java_script_enabled=False)
    question = page.locator(".question .text")
    assert "last word" not in question.inner_text()
    question.locator("summary").click()
    assert question.inner_text().replace("\n", "") == LONG


def test_a_search_is_marked_in_a_fold_that_it_opens(api, visit):
    page = visit(api, "/traces/t?q=ab-20931")
    expect(page.locator("mark.found")).to_have_text("AB-20931")
    expect(page.locator("mark.found")).to_be_visible()


@pytest.mark.parametrize(("trace_id", "session"), [("t", MARKUP), (TRACE_ID, "..")])
def test_any_session_id_leads_there_and_back_on_a_phone(api, visit, trace_id, session):
    page = visit(api, f"/traces/{trace_id}", viewport={"width": 390, "height": 800})
    for link, title in ((session, f"Session {session}"), ("Request 1", f"Trace {trace_id}")):
        page.get_by_role("link", name=link, exact=True).last.click()
        expect(page.locator("h1")).to_have_text(title)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert page.locator("main img").count() == 0
