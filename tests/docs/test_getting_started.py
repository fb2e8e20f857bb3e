"""The getting-started page's own code blocks, run in order against a real service.

A block that begins with `# NAME` is a file to save, an `sh` block is run, and a `text` block is
what the reader must then see, with … for whatever varies.
"""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx

from tests.support.programs import NO_ROOTS, eventually, free_port, running

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/getting-started.md"


class Reader:
    """Someone at three terminals, in an empty folder."""

    def __init__(self, folder, stack):
        self.folder, self.ports = folder, {"4318": free_port(), "9000": free_port()}
        self.url = f"http://127.0.0.1:{self.ports['4318']}"
        self.terminals = {name: stack.enter_context(ExitStack()) for name in self.ports}
        self.screen = folder / "screen.txt"
        self.options = {
            "cwd": folder,
            "stdout": stack.enter_context(self.screen.open("a")),
            "env": os.environ
            | {
                "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
                "TIDEGAUGE_PORT": str(self.ports["4318"]),
            },
        }

    def follow(self, language, block):
        block = re.sub(r"\b(4318|9000)\b", lambda port: str(self.ports[port[0]]), block)
        if language == "text":
            shown = ".*".join(map(re.escape, block.split("…")))
            eventually(lambda: re.search(shown, self.screen.read_text()))
        elif language != "sh":
            (self.folder / re.match(r"# (\S+)\n", block)[1]).write_text(block)
        elif block.startswith("tidegauge serve"):
            self.leave_running("4318", block)
        elif block.startswith("python receiver.py"):
            self.leave_running("9000", block)
        elif "pip install" not in block:
            subprocess.run(["sh", "-ec", block], check=True, **self.options)

    def leave_running(self, port, command):
        self.terminals[port].close()
        self.terminals[port].enter_context(running(*command.split(), **self.options))
        eventually(
            lambda: httpx.get(f"http://127.0.0.1:{self.ports[port]}/healthz", verify=NO_ROOTS)
        )

    def opens(self, kind):
        """What the API says of each trace or alert whose link was printed, in order."""
        ids = dict.fromkeys(re.findall(rf"{self.url}/{kind}/(\S+)", self.screen.read_text()))
        return [
            httpx.get(f"{self.url}/api/v1/{kind}/{each}", verify=NO_ROOTS).json() for each in ids
        ]


def test_the_page_leads_from_a_first_trace_to_an_outage_and_a_drift_alert(tmp_path):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```$", PAGE.read_text(), re.MULTILINE | re.DOTALL)
    with ExitStack() as stack:
        reader = Reader(tmp_path, stack)
        for language, block in blocks:
            reader.follow(language, block)
        right, wrong, *_ = reader.opens("traces")
        alerts = httpx.get(f"{reader.url}/api/v1/alerts", verify=NO_ROOTS).json()["alerts"]

    assert (right["outcome"], right["first_failure"]) == ("answered", None)
    assert (wrong["outcome"], wrong["first_failure"]) == ("answered", "generation")
    assert {
        (each["kind"], each["environment"], each["layer"], each["state"]) for each in alerts
    } == {
        ("outage", "production", "end_to_end", "resolved"),
        ("drift", "simulated", "retrieval", "firing"),
    }
