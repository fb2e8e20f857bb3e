import re

from tests.suites.conftest import Suite
from tests.support.revisits import PLANS, labelled, population
from tests.support.samples import ANSWER, QUESTION, answer, rag
from tests.support.service import serving
from tidegauge.access import keys
from tidegauge.access.keys import KeyScope

PAGE = "/suites/hotels?app=desk"
FORM = {"suite": "hotels", "case": "limit", "contains": "750\r\n\r\nCNY"}


def words(reply):
    return " ".join(re.sub("<[^>]*>", " ", reply.text).split())


def add(service, **typed):
    return service.http.post("/cases/new?trace=bad", data=FORM | typed, follow_redirects=True)


def stored(service):
    return Suite(service).ok("GET", "cases")["cases"]


def test_a_failure_becomes_a_case_and_is_removed_without_javascript(visit, sqlite_url):
    with serving("serve", "--database", sqlite_url) as api:
        api.send(rag("It is 900 CNY.", id="bad"))
        page = visit(api, "/traces/bad", java_script_enabled=False)
        page.get_by_role("link", name="Add to suite").click()
        page.locator("[name=suite]").fill("hotels")
        page.get_by_role("button", name="Add to suite").click()
        assert "--suite hotels --version" in page.locator("#run pre").inner_text()
        [case] = stored(api)
        assert (case["input"], case["expected"]) == (QUESTION, {"not_contains": ["900"]})
        page.locator("#cases summary").click()
        page.get_by_role("button", name="Remove for good").click()
        page.wait_for_url("**/apps/desk?*")
        assert stored(api) == []


def test_a_case_is_overwritten_only_when_that_is_confirmed(lite):
    lite.send(answer(id="bad"))
    assert [add(lite).status_code, add(lite).status_code] == [200, 200]
    asked = add(lite, contains="900")
    assert (asked.status_code, "already has a case named limit" in asked.text) == (409, True)
    assert stored(lite)[0]["expected"] == {"contains": ["750", "CNY"]}
    add(lite, contains="900", overwrite="hotels/limit")
    assert stored(lite)[0]["expected"] == {"contains": ["900"]}


def test_an_error_keeps_what_was_typed_as_text(lite):
    lite.send(answer(id="bad"))
    reply = add(lite, outcome="maybe", contains="</textarea>")
    assert re.search("Not added: .*outcome", reply.text)
    assert ("&lt;/textarea&gt;</textarea>" in reply.text, stored(lite)) == (True, [])


def test_the_form_carries_over_all_that_a_trace_expected(visit, sqlite_url):
    calls = [{"name": "search", "arguments": {"city": "北京"}}]
    expected = {"matches": [r"\d+ CNY"], "tools": calls, "not_tools": ["delete"], "max_calls": 0}
    with serving("serve", "--database", sqlite_url) as api:
        api.send(answer(id="bad", suite="hotels", case="limit", expected=expected))
        page = visit(api, "/cases/new?trace=bad")
        assert page.evaluate("[...document.forms].every(form => form.matches('form'))")
        page.get_by_role("button", name="Add to suite").click()
        assert "max calls 0" in page.locator("#cases").inner_text()
        assert stored(api)[0]["expected"] == expected


def test_an_input_that_was_not_captured_is_asked_for(lite):
    lite.send(answer(id="bad", input=None))
    assert 'name="input"' in lite.http.get("/cases/new?trace=bad").text
    add(lite, input="How much?")
    assert [(c["input"], c["from_trace"]) for c in stored(lite)] == [("How much?", "bad")]


def test_a_revisit_offers_its_failed_items(start, sqlite_url):
    service = start(sqlite_url, plans=PLANS)
    service.send(*population())
    service.clock.advance(hours=1)
    revisit = labelled(service)
    offered = re.findall(
        r"/cases/new\?trace=([\w-]+)", service.http.get(f"/revisits/{revisit['id']}").text
    )
    failed = [item["trace_id"] for item in revisit["items"] if item["trace_id"].startswith("bad")]
    assert sorted(offered) == sorted(failed) != []


def test_a_read_key_is_offered_no_change(lite, monkeypatch):
    monkeypatch.setattr("tidegauge.access.keyring.Keyring.is_stale", True)
    lite.send(answer(id="bad"))
    add(lite)
    for scope in (KeyScope.READ, KeyScope.REVIEW):
        secret = keys.new_secret()
        with lite.runtime.database.write() as db:
            keys.register(db, secret, scope, "", lite.clock())
        lite.http.headers["authorization"] = f"Bearer {secret}"
        shown = lite.http.get("/traces/bad").text + lite.http.get(PAGE).text
        assert ["/cases/new" in shown, "/cases/remove" in shown] == [scope is KeyScope.REVIEW] * 2


def test_a_suite_that_never_ran_is_linked_shown_and_downloaded(lite):
    lite.send(answer())
    Suite(lite).store("limit")
    assert PAGE in lite.http.get("/apps/desk").text
    assert "It has not run yet" in lite.http.get(PAGE).text
    file = lite.http.get("/cases/file?app=desk&suite=hotels&format=csv")
    assert file.content.decode("utf-8-sig") == f"case,input,contains\r\nlimit,{QUESTION},750\r\n"


def test_flaky_failing_and_missing_cases_are_told_apart_in_the_run_that_counts(lite):
    suite = Suite(lite)
    revision = suite.store("fine", "lost", "shaky", "wrong")["revision"]
    run = suite.start(repeats=2)
    calls = {name: [c for c in run["calls"] if c["case"] == name] for name in ("shaky", "lost")}
    suite.finish(run, calls["shaky"][:1], shaky={"output": ANSWER})
    rest = [call for call in run["calls"] if call not in (calls["shaky"][0], *calls["lost"])]
    suite.finish(run, rest, shaky={"output": "Lots."}, wrong={"output": "Lots."})
    lite.clock.advance(minutes=1)
    suite.finish(suite.start(failed=True))
    shown = words(lite.http.get(PAGE))
    assert re.search(f"Run that counts run {run['run']} .* revision {revision}, the cur", shown)
    assert "has no result for 1 of 4 cases: lost." in shown
    assert re.search(r"wrong ✕ .* shaky ≈ flaky.* 1/2 passed lost \? missing fine ✓", shown)


def test_paging_reaches_every_version(lite):
    for number in range(8):
        lite.clock.advance(minutes=1)
        lite.send(answer(suite="hotels", case="limit", version=f"v{number}"))
    newer, older = (lite.http.get(PAGE + more).text for more in ("", "&versions=6"))
    assert "versions=6" in newer
    assert re.findall(r"<th[^>]*>v(\d)", newer + older) == list("76543210")
    assert lite.http.get(f"{PAGE}&versions=99").status_code == 200
