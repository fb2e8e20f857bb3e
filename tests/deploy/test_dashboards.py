import json
import re
from itertools import combinations

from dashboards.build import FOLDER, build

BOARDS = {path.stem: json.loads(path.read_text()) for path in FOLDER.glob("*.json")}
FRAMES = {"suite": "Suite", "feedback": "Feedback", "revisit": "Revisit", "shadow": "Judge"}


def panels(*names):
    return [p for name in names or BOARDS for p in BOARDS[name]["panels"] if p["type"] != "row"]


def test_the_json_is_what_the_sources_build():
    committed = {path.name: path.read_text() for path in FOLDER.glob("*.json")}
    assert committed == build(), "run python dashboards/build.py"


def test_uids_stay_so_that_links_do():
    uids = {board["uid"] for board in BOARDS.values()}
    assert len(uids) == len(BOARDS)
    assert uids >= {"tidegauge-on-call", "tidegauge-evidence", "tidegauge-health"}


def test_every_variable_in_use_is_defined():
    for board in BOARDS.values():
        defined = {variable["name"] for variable in board["templating"]["list"]}
        assert set(re.findall(r"\$\{?(\w+)", json.dumps(board))) <= defined | {"__rate_interval"}


def test_no_panel_covers_another():
    def cells(x, y, w, h):
        return {(x + across, y + down) for across in range(w) for down in range(h)}

    for board in BOARDS.values():
        areas = [cells(**panel["gridPos"]) for panel in board["panels"]]
        assert all(one.isdisjoint(other) for one, other in combinations(areas, 2))


def test_a_panel_of_an_app_reads_one_frame_and_says_which():
    for panel in panels("on-call", "evidence"):
        words = re.findall(r"tidegauge_([a-z]+)", json.dumps(panel["targets"]))
        [frame] = {FRAMES.get(word, "Traffic") for word in words}
        assert panel["description"].startswith(f"{frame} frame."), panel["title"]
        assert panel in panels("on-call") or panel["title"].startswith(frame)


def test_neither_replicas_nor_environments_are_added_up():
    scoped = r'max (by \([^)]*\) )?\(tidegauge_\w+\{app="\$app", environment="\$environment"'
    for panel in panels("on-call", "evidence"):
        for query in (target["expr"] for target in panel["targets"]):
            assert len(re.findall(scoped, query)) == query.count("tidegauge_") > 0, query
