"""The path of docs/suites.md, with its app and policy, against a real service."""

import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from tests.support.command import cli
from tests.support.service import serving

PAGE = (Path(__file__).parents[2] / "docs/suites.md").read_text()
BLOCKS = [dedent(block) for block in re.findall(r"```\w+\n(.*?) *```", PAGE, re.S)]


def block(opening):
    return next(each for each in BLOCKS if each.startswith(opening))


def shows(ended, opening):
    return re.search(".*".join(map(re.escape, block(opening).split("…"))), ended.stdout)


def test_a_bad_answer_becomes_a_case_that_holds_the_gate_until_the_app_is_mended(
    tmp_path, sqlite_url, monkeypatch
):
    (tmp_path / "desk.py").write_text(block("# desk.py"))
    (tmp_path / "gate.toml").write_text(block("# gate.toml"))
    with serving("serve", "--database", sqlite_url) as service:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", service.address)

        def run_and_gate(version):
            shared = "--version", version, "--url", service.address
            names = "--app", "desk", "--suite", "regressions", "--target", "desk:answer"
            ran = cli("run", *names, *shared, cwd=tmp_path)
            return ran, cli("gate", "gate.toml", *shared, cwd=tmp_path)

        asking = block("python -c").split("'")[1]
        subprocess.run([sys.executable, "-c", asking], cwd=tmp_path, check=True)
        [bad] = service.get("traces", app="desk")["traces"]
        traffic = service.rates()
        form = {"suite": "regressions", "case": "hotel-limit"}
        form |= {"sources": "hotel-policy", "contains": "750"}
        added = service.http.post("/cases/new", params={"trace": bad["id"]}, data=form)
        assert added.status_code == 303, added.text

        ran, gated = run_and_gate("1")
        assert shows(ran, "FAILED hotel-limit  retrieval"), ran
        assert (ran.returncode, gated.returncode, ran.stderr) == (1, 1, "")

        mended = block("# desk.py").replace("in question", "in question.lower()")
        (tmp_path / "desk.py").write_text(mended)
        ran, gated = run_and_gate("2")
        assert shows(ran, "Fixed since 1"), ran
        assert (ran.returncode, gated.returncode) == (0, 0)
        assert service.rates() == traffic
        assert service.get("rates", app="desk")["frame"]["requests"] == 1
