import json
import shutil
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.support.models import scripted, verdict
from tests.support.revisits import draw, label
from tests.support.samples import answer
from tests.support.service import FakeClock, Service, serving

# How many requests have each pair of a person's verdict and a judge's. No two counts are alike.
CASES = {"good-ok": 5, "good-no": 7, "good-mute": 1, "bad-ok": 11, "bad-no": 3, "bad-mute": 2}
EXTERNAL = "<i>tone/" + "long" * 15


def script(shown):
    return "" if shown["output"] == "mute" else verdict(shown["output"] == "ok")


def fill(url, judge):
    """Two versions of `j` have judged staging, and so has `former`. The app has production too."""
    clock, plans = (
        FakeClock(datetime.now(UTC)),
        {"weekly": {"app": "desk", "environment": "staging"}},
    )
    clock.advance(minutes=-5)
    first = Service(
        url, clock, judges={"j": judge | {"model": "old"}, "former": judge}, plans=plans
    )
    ids = [f"{kind}-{number}" for kind, count in CASES.items() for number in range(count)]
    first.send(
        answer(), *(answer(id=i, output=i.split("-")[1], environment="staging") for i in ids)
    )
    first.post(f"revisits/{draw(first)[0]['id']}/labels", [label(each) for each in ids])
    score = {"source": "model", "name": EXTERNAL}
    first.post("feedback", [score | {"trace_id": i, "value": "good" in i} for i in ids])
    first.run("judge:j", "judge:former")
    clock.advance(minutes=1)
    second = Service(url, clock, judges={"j": judge})
    second.run("judge:j")
    for each in (first, second):
        each.runtime.close()


@pytest.fixture(scope="module")
def api(browser, tmp_path_factory, migrated_sqlite):
    folder = tmp_path_factory.mktemp("judges")
    with scripted(script) as model, scripted(lambda shown: 401) as refusing:
        own = {"app": "desk", "environment": "staging", "sample_rate": 1}
        fill(
            f"sqlite:///{shutil.copy(migrated_sqlite, folder / 'tidegauge.db')}", model.judge | own
        )
        judges = {"j": model.judge | own, "refused": refusing.judge | own}
        lines = [
            f"judges.{name}.{key} = {json.dumps(value)}\n"
            for name, judge in judges.items()
            for key, value in judge.items()
        ]
        (folder / "judges.toml").write_text("".join(lines))
        with serving("serve", "--config", "judges.toml", cwd=folder) as api:
            yield api


def test_each_count_leads_to_as_many_traces(api, visit):
    page = visit(api, "/judges")
    expect(page.locator("tbody th")).to_contain_text(["j", "refused", "external", "removed"])
    links = {}
    for name in ("j", f"external:{EXTERNAL}"):
        page.goto("/judges")
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator("h1")).to_have_text(f"Judge {name}")
        links |= dict(
            page.eval_on_selector_all(
                "main a[href^='/traces?']:not(svg a)", "all => all.map(a => [a.search, a.text])"
            )
        )
    assert len(links) > 15
    for query, text in links.items():
        count = next(int(word) for word in text.replace("/", " ").split() if word.isdigit())
        assert len(api.http.get(f"/api/v1/traces{query}").json()["traces"]) == count, query

    page.goto("/judges/j")
    for name, count in {"See all 21": 21, "11/16": 11, "7/13": 7}.items():
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator("table.traces tbody tr")).to_have_count(count)
        page.go_back()


def test_a_staging_judge_stays_in_staging(api, visit):
    page = visit(api, "/judges")
    page.get_by_role("link", name="j", exact=True).click()
    earlier = api.get("judges/j")["versions"][1]
    for name, value in {"Version": earlier, "Window": "7d"}.items():
        expect(page.locator(".figure").first).to_contain_text("16/26")
        with page.expect_navigation():
            page.get_by_label(name).select_option(value)
    for name, value in {"Environment": "staging", "Version": earlier, "Window": "7d"}.items():
        expect(page.get_by_label(name)).to_have_value(value)
    expect(page.get_by_text("earlier version")).to_be_visible()


def test_the_pages_fit_a_phone_and_change_nothing(api, visit):
    page = visit(api, "/judges", viewport={"width": 390, "height": 800}, color_scheme="dark")
    paths = page.eval_on_selector_all("tbody th a", "all => all.map(a => a.href)")
    assert len(paths) == 4
    for path in ("/judges", *paths):
        page.goto(path)
        wide = "all => all.filter(e => e.scrollWidth > e.clientWidth).length"
        assert page.eval_on_selector_all("html, .scroll", wide) == 0, path
        assert page.locator("main form[method=post]").count() == 0
