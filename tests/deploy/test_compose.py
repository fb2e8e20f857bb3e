import re
import tomllib
from pathlib import Path

from tests.deploy.containers import DEPLOY, ROOT, SERVICES, composed


def test_every_port_is_published_on_loopback_only():
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert {port.rsplit(":", 2)[0] for port in ports} == {"127.0.0.1"}


def test_every_mounted_file_exists_and_is_read_only():
    volumes = [each.split(":") for service in SERVICES.values() for each in service["volumes"]]
    mounts = {source: mode for source, _, *mode in volumes if source.startswith("./")}
    assert mounts
    assert all((ROOT / source).exists() and mode == ["ro"] for source, mode in mounts.items())


def test_the_services_call_each_other_where_they_listen():
    files = "tidegauge.toml", "prometheus/prometheus.yml", "grafana/datasources.yml"
    text = "".join((DEPLOY / name).read_text() for name in files)
    called = set(re.findall(r"\b([a-z]+):(\d{4})\b", text))
    listening = {(n, p.split(":")[-1]) for n, s in SERVICES.items() for p in s.get("ports", [])}
    assert called == listening - {("grafana", "3000"), ("tidegauge", "4317")}


def test_passwords_are_made_once_for_each_stack_unless_given(tmp_path):
    def passwords(stack, **given):
        composed("passwords", tmp_path / stack).run(**given)
        return [
            Path(composed(name, tmp_path / stack).env()[variable]).read_text()
            for name, variable in (
                ("postgres", "POSTGRES_PASSWORD_FILE"),
                ("grafana", "GF_SECURITY_ADMIN_PASSWORD__FILE"),
                ("tidegauge", "PGPASSFILE"),
            )
        ]

    first = passwords("one")
    assert passwords("one") == first
    assert len({*first, *passwords("another")}) == 6
    assert (len(first[0]), first[2]) == (48, f"*:*:*:*:{first[0]}\n")
    given = passwords("one", POSTGRES_PASSWORD="a:b")
    assert given == ["a:b", first[1], "*:*:*:*:a\\:b\n"]


def test_the_image_lets_its_user_write_the_volumes_of_secrets():
    volumes = [each.split(":") for n in ("passwords", "keys") for each in SERVICES[n]["volumes"]]
    written = {target for _, target, *mode in volumes if not mode}
    assert written == set(re.findall(r"/secrets/\w+", (DEPLOY / "Dockerfile").read_text()))


def test_the_image_is_given_all_that_the_wheel_includes():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"].keys()
    copied = re.findall(r"^COPY (\S+) \1$", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    let_in = re.findall(r"^!(\S+)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert needed <= set(copied) <= set(let_in)
