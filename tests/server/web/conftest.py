import socket
from threading import Thread

import pytest
import uvicorn
from playwright.sync_api import sync_playwright

from tests.support.programs import program
from tests.support.service import FakeClock, Service


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def site(migrated_sqlite, tmp_path_factory):
    """A service with a fake clock that a browser can reach, shared by a module's tests."""
    path = tmp_path_factory.mktemp("site") / "site.db"
    path.write_bytes(migrated_sqlite.read_bytes())
    service = Service(f"sqlite:///{path}", FakeClock())
    server = uvicorn.Server(uvicorn.Config(service.http.app, log_config=None, lifespan="off"))
    with service.http, socket.create_server(("127.0.0.1", 0)) as listener:
        service.address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        yield service
        server.should_exit = True
        thread.join()


@pytest.fixture
def visit(browser):
    """`visit(api, path)` gives a page that may log no error and ask nothing of another origin."""
    faults, pages = [], []

    def visit(api, path="/", **options):
        def within(route):
            if route.request.url.startswith(api.address):
                return route.continue_()
            faults.append(route.request.url)
            return route.abort()

        page = browser.new_page(base_url=api.address, **options)
        pages.append(page)
        page.route("**", within)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.goto(path)
        return page

    yield visit
    for page in pages:
        page.context.close()
    assert faults == []
