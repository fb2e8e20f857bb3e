"""A container's own command and environment, run on this machine with folders for its mounts."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
ENTRYPOINT = ["tidegauge"]  # The image's.


@dataclass
class Container:
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    mounts: dict[str, Path] = field(default_factory=dict)

    def outside(self, text):
        """With each path that is mounted replaced by the path of what is mounted there."""
        mounted = "|".join(map(re.escape, self.mounts))
        return re.sub(rf"(?<!\S)({mounted})", lambda found: str(self.mounts[found[0]]), text)

    @property
    def arguments(self):
        return [self.outside(each) for each in self.command]

    def env(self, **more):
        own = {name: self.outside(value) for name, value in self.environment.items()}
        return own | {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"} | more

    def run(self, **more):
        done = subprocess.run(self.arguments, env=self.env(**more), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr


def composed(name, volumes):
    """A service of docker-compose.yml. Its named volumes are folders of `volumes`."""
    service, mounts = SERVICES[name], {}
    for source, target, *_ in (each.split(":") for each in service["volumes"]):
        mounts[target] = (ROOT if source.startswith("./") else volumes) / source
        if not source.startswith("./"):
            mounts[target].mkdir(parents=True, exist_ok=True)
    given = service.get("environment", {})
    environment = {key: re.sub(r"\${\w+:-(.*?)}", r"\1", value) for key, value in given.items()}
    command = service.get("entrypoint", ENTRYPOINT) + service.get("command", [])
    return Container(command, environment, mounts)
