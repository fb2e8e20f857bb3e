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
