import httpx
import pytest

from tests.support.programs import NO_ROOTS, eventually, free_port, program, running
from tests.support.service import serving


def test_prometheus_scrapes_the_demo_and_sees_its_fault(tmp_path):
    prometheus, port = program("prometheus"), free_port()
    with serving("demo") as demo:
        (tmp_path / "prometheus.yml").write_text(
            "scrape_configs: [{job_name: tidegauge, scrape_interval: 1s,"
            f" static_configs: [{{targets: ['127.0.0.1:{demo.port}']}}]}}]"
        )
        options = [f"--web.listen-address=127.0.0.1:{port}", "--storage.tsdb.path=data"]
        with running(prometheus, "--config.file=prometheus.yml", *options, cwd=tmp_path):

            def query():
                asked = {"query": 'tidegauge_sign_ratio{window="1h"}'}
                reply = httpx.get(
                    f"http://127.0.0.1:{port}/api/v1/query", params=asked, verify=NO_ROOTS
                )
                return reply.is_success and reply.json()["data"]["result"]

            scraped = {s["metric"]["layer"]: float(s["value"][1]) for s in eventually(query)}
        rate = demo.rates("travel-desk-simulated")["sign.off_topic"]
    assert scraped["retrieval"] == pytest.approx(rate["value"], abs=0.02)
    assert scraped["retrieval"] > 3 * scraped["selection"] > 0
