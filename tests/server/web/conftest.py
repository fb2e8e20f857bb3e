import pytest
from playwright.sync_api import sync_playwright

from tests.support.programs import program


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """`visit(api, path)` gives a page that may log no error and ask nothing of another origin."""
    faults = []

    def visit(api, path="/", **options):
        def within(route):
            if route.request.url.startswith(api.address):
                return route.continue_()
            faults.append(route.request.url)
            return route.abort()

        page = browser.new_page(base_url=api.address, **options)
        page.route("**", within)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.goto(path)
        return page

    yield visit
    assert faults == []
