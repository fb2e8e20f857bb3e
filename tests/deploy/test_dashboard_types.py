"""The dashboards against `@grafana/schema`, by one run of the TypeScript compiler."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import yaml

from dashboards.build import FOLDER
from tests.support.programs import give_up, program

PROJECT = Path(__file__).with_name("grafana")
# Each must be found, or the check has stopped checking.
MISTAKES = {
    "unknown-field": ('"gridPos"', '"gridPosition"'),
    "unknown-value": ('"mode": "multi"', '"mode": "many"'),
    "unknown-override": ('"custom.lineWidth"', '"custom.lineWide"'),
    "wrong-type": ('"graphTooltip": 1', '"graphTooltip": "1"'),
}


def test_the_dashboards_fit_grafanas_types_and_a_mistake_does_not(tmp_path):
    npm, node = program("npm"), program("node")
    shutil.copytree(PROJECT, tmp_path, dirs_exist_ok=True)
    quickly = "--prefer-offline", "--fetch-retries=0", "--no-audit", "--no-fund", "--ignore-scripts"
    if subprocess.run([npm, "install", *quickly], cwd=tmp_path, check=False).returncode:
        give_up("npm could not fetch @grafana/schema")
    boards = {path.stem: path.read_text() for path in FOLDER.glob("*.json")}
    boards |= {name: boards["on-call"].replace(*change, 1) for name, change in MISTAKES.items()}
    for name, text in boards.items():  # Only in a literal is an unknown field an error.
        typed = f'export const board: import("./dashboard").Dashboard = {text}'
        (tmp_path / f"{name}.ts").write_text(typed)
    compiler = [node, "node_modules/typescript/bin/tsc"]
    said = subprocess.run(
        compiler, cwd=tmp_path, capture_output=True, text=True, check=False
    ).stdout
    assert set(re.findall(r"^(\S+)\.ts\(", said, re.MULTILINE)) == MISTAKES.keys(), said


def test_the_types_are_those_of_the_grafana_that_compose_starts():
    pinned = json.loads((PROJECT / "package.json").read_text())["devDependencies"]
    services = yaml.safe_load((FOLDER.parent / "docker-compose.yml").read_text())["services"]
    assert services["grafana"]["image"] == f"grafana/grafana:{pinned['@grafana/schema']}"
