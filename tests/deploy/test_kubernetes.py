import secrets

import pytest
import yaml

from tests.deploy.containers import DEPLOY, ENTRYPOINT, Container
from tests.support.samples import answer
from tests.support.service import serving

FOLDER = DEPLOY / "kubernetes"
KUSTOMIZATION = yaml.safe_load((FOLDER / "kustomization.yaml").read_text())
RESOURCES = [yaml.safe_load((FOLDER / name).read_text()) for name in KUSTOMIZATION["resources"]]
SPECS = {each["kind"]: each["spec"] for each in RESOURCES}
TEMPLATE = SPECS["Deployment"]["template"]
POD = TEMPLATE["spec"]
[REPLICA] = POD["containers"]
[SCRAPE] = yaml.safe_load((FOLDER / "scrape.yml").read_text())["scrape_configs"]


def test_everything_selects_the_replicas_and_their_port():
    [discovery], [port, grpc] = SCRAPE["kubernetes_sd_configs"], REPLICA["ports"]
    selectors = [
        SPECS["Service"]["selector"],
        SPECS["Deployment"]["selector"]["matchLabels"],
        SPECS["PodDisruptionBudget"]["selector"]["matchLabels"],
        dict([discovery["selectors"][0]["label"].split("=")]),
    ]
    assert selectors == [TEMPLATE["metadata"]["labels"]] * 4
    assert discovery["namespaces"]["names"] == [KUSTOMIZATION["namespace"]]
    assert SPECS["Service"]["ports"][0]["targetPort"] == port["name"]
    assert SPECS["Service"]["ports"][1]["targetPort"] == grpc["name"]
    assert SCRAPE["relabel_configs"][0]["regex"].startswith(f"{port['name']};")


def test_no_container_is_root_or_can_write_its_image():
    assert POD["securityContext"]["runAsNonRoot"]
    for container in POD["initContainers"] + POD["containers"]:
        assert container["securityContext"]["readOnlyRootFilesystem"]


def test_the_service_does_not_set_the_replicas_port():
    assert POD["enableServiceLinks"] is False


def volume(spec, folder, given):
    """The folder that the kubelet would fill."""
    folder.mkdir()
    for item in spec.get("secret", {}).get("items", []):
        (folder / item["path"]).write_text(given[spec["secret"]["secretName"]][item["key"]])
    if "configMap" in spec:
        maps = {each["name"]: each["files"] for each in KUSTOMIZATION["configMapGenerator"]}
        for name in maps[spec["configMap"]["name"]]:
            (folder / name).write_text((FOLDER / name).read_text())
    return folder


def container(spec, volumes, given):
    def value(variable):
        secret = variable.get("valueFrom", {}).get("secretKeyRef")
        return given[secret["name"]][secret["key"]] if secret else variable["value"]

    return Container(
        spec.get("command", ENTRYPOINT) + spec["args"],
        {variable["name"]: value(variable) for variable in spec["env"]},
        {mount["mountPath"]: volumes[mount["name"]] for mount in spec["volumeMounts"]},
    )


@pytest.fixture
def given(postgres):
    """The Secrets that docs/deployment.md has the user make."""
    return {
        "tidegauge-database": {"url": postgres.new_database(migrated=False)},
        "tidegauge-keys": {n: secrets.token_hex(24) for n in ("admin", "ingest", "prometheus")},
    }


def test_a_pod_starts_on_an_empty_database_with_its_keys_and_stops_cleanly(given, tmp_path):
    volumes = {v["name"]: volume(v, tmp_path / v["name"], given) for v in POD["volumes"]}
    for each in POD["initContainers"]:
        container(each, volumes, given).run()
    replica = container(REPLICA, volumes, given)
    with serving(command=replica.arguments, env=replica.env(), cwd=tmp_path) as api:

        def statuses(method, path, **sent):
            """With no key, and then with those of the admin, the apps and Prometheus."""
            keys = ["none", *given["tidegauge-keys"].values()]
            headers = ({"authorization": f"Bearer {key}"} for key in keys)
            return [api.http.request(method, path, headers=h, **sent).status_code for h in headers]

        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert statuses("GET", REPLICA[probe]["httpGet"]["path"]) == [200] * 4
        assert statuses("POST", "/api/v1/traces", json=answer(id="one")) == [401, 200, 200, 403]
        assert statuses("GET", "/metrics") == [401, 200, 403, 200]
        assert statuses("DELETE", "/api/v1/traces/one") == [401, 200, 403, 403]
    assert api.process.returncode == 0
