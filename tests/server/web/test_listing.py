import pytest

from tests.support.samples import answer


@pytest.fixture
def stored(lite, clock):
    lite.send(
        answer(id="old", app="shop", session="a/b", input="lost parcel", time=clock.ago(days=8)),
        answer(id="new", app="desk", input="late parcel"),
    )
    lite.run("index")
    return lambda query: lite.http.get(f"/traces?{query}").text


def test_a_search_covers_every_app_and_time_and_links_to_the_session(stored):
    page = stored("q=lost")
    assert 'href="/traces/old?q=lost"' in page
    assert 'href="/sessions/a%2Fb?app=shop"' in page


def test_filters_say_how_many_matches_they_hide(stored):
    page = stored("q=parcel&app=desk&window=1h&previous=")
    assert "/traces/new" in page
    assert "/traces/old" not in page
    assert 'href="/traces?q=parcel">Show all 2,' in page


@pytest.mark.parametrize(
    ("previous", "is_cleared"),
    [("&previous=", True), ("&previous=late", True), ("&previous=lost", False), ("", False)],
)
def test_only_a_new_search_clears_filters_that_hide_every_match(stored, previous, is_cleared):
    page = stored(f"q=lost&app=desk&window=1h{previous}")
    assert ("/traces/old" in page) == ("they were cleared" in page) == is_cleared
    assert ("Show the one" in page) != is_cleared


def test_what_comes_along_with_pasted_text_does_no_harm(start, database_url):
    service = start(database_url)
    service.send(answer(id="t-1", input="lost parcel"))
    service.run("index")
    for q in ("lost\0parcel\0", "(t-1).", "#t-1\u200b"):
        for path, found in (("/traces", "/traces/t-1?"), ("/api/v1/traces", '"id":"t-1"')):
            reply = service.http.get(path, params={"q": q})
            assert (reply.status_code, found in reply.text) == (200, True), (path, q)
    assert service.http.get("/api/v1/traces?q=%00").json()["traces"] == []
    assert service.http.get("/api/v1/traces?q=a&user=%00").status_code == 422


def test_a_search_for_a_masked_value_says_why_it_finds_nothing(start, sqlite_url):
    service = start(sqlite_url, mask=["email"])
    service.send(answer(input="Write to jo@example.com"))
    service.run("index")
    assert "again without it" in service.http.get("/traces?q=write+to+jo@example.com").text
    assert "again without it" not in service.http.get("/traces?q=parcel").text
