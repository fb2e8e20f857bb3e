import genai_prices
import pytest

from tests.support.samples import answer, error, generation, retrieval, tool
from tests.support.service import NOW
from tidegauge.ingest.reassessing import reassess
from tidegauge.traces import prices

PRICES = {"My-Model": {"input": 2, "output": 10, "cached": 0.5}}


def call(model, sent=1000, got=100, **fields):
    return generation(model=model, input_tokens=sent, output_tokens=got, **fields)


def usage(service, by="model"):
    return {row.pop("key"): row for row in service.get("usage", app="desk", by=by)["rows"]}


def cost_of(service, step):
    service.send(answer(steps=[step]))
    [row] = usage(service).values()
    return row["cost"]


def test_usage_equals_a_hand_count(start, database_url):
    service = start(database_url, prices=PRICES)
    search, look_up = retrieval(latency_ms=80), tool("look_up", latency_ms=500, cost=0.01)
    service.send(
        answer(
            id="two", version="1", latency_ms=2000, steps=[search, call("gpt-4o"), call("gpt-4o")]
        ),
        answer(
            version="1",
            sample_rate=0.1,
            steps=[call("my-model", cached_tokens=400, latency_ms=900)],
        ),
        error(version="2", steps=[look_up, call("my-model", cost=1.5, latency_ms=100)]),
        answer(version="2", steps=[call("homemade")]),
        answer(suite="s", case="c", steps=[call("gpt-4o")]),
    )
    listed, own = 2 * (1000 * 2.5 + 100 * 10) / 1e6, 10 * (600 * 2 + 400 * 0.5 + 100 * 10) / 1e6
    columns = "requests", "calls", "input_tokens", "output_tokens", "cost", "unpriced_calls"
    assert {key: [row[name] for name in columns] for key, row in usage(service).items()} == {
        "gpt-4o": [1, 2, 2000, 200, pytest.approx(listed), 0],
        "my-model": [2, 2, 11000, 1100, pytest.approx(own + 1.5), 0],
        "homemade": [1, 1, 1000, 100, None, 1],
    }
    assert usage(service)["my-model"]["latency_ms"] == pytest.approx(
        {"p50": 900, "p95": 900}, rel=0.025
    )
    assert list(usage(service, "layer")) == ["retrieval", "generation", "tool"]
    assert usage(service, "tool")["look_up"]["cost"] == 0.01
    second = usage(service, "version")["2"]
    assert [second[name] for name in columns] == [2, 2, 2000, 200, 1.51, 1]
    assert list(usage(service, "segment")) == [None]
    whole = listed + own + 1.51
    assert service.get("usage", app="desk")["spend"] == pytest.approx(
        {
            "cost": whole,
            "cost_of_failed": 1.51,
            "cost_per_answered": whole / 12,
            "unpriced_calls": 1,
        }
    )
    assert service.trace("two")["input_tokens"] == 2000


@pytest.mark.parametrize(
    ("name", "cost"),
    [
        ("gpt-4o-2024-08-06", 0.0035),
        ("openai/gpt-4o", 0.0035),
        ("azure/GPT-4o", 0.0035),
        ("openai:gpt-4o", 0.0035),
        ("some-proxy/openai/gpt-4o", 0.0035),
        ("anthropic/claude-3-5-sonnet-20241022", 0.0045),
        ("us.anthropic.claude-3-haiku-20240307-v1:0", 0.000375),
        ("vertex_ai/gemini-2.0-flash", 0.00014),
        ("acme/my-model-2026-01-15", 0.003),
        ("ollama/deepseek-chat", None),
        ("gpt-my-own", None),
    ],
)
def test_dated_and_prefixed_names_resolve(start, sqlite_url, name, cost):
    assert cost_of(start(sqlite_url, prices=PRICES), call(name)) == pytest.approx(cost)


def test_a_call_without_tokens_is_unpriced_and_not_free(lite):
    assert cost_of(lite, generation(model="gpt-4o")) is None
    assert usage(lite)["gpt-4o"]["unpriced_calls"] == 1


def test_a_requests_own_tokens_go_to_its_model(lite):
    lite.send(answer(input_tokens=1000, output_tokens=100, steps=[generation(model="gpt-4o")]))
    assert usage(lite)["gpt-4o"]["cost"] == pytest.approx(0.0035)


def test_a_cost_is_fixed_once_known_and_reassessing_fills_in_the_rest(start, sqlite_url, clock):
    start(sqlite_url, prices=PRICES).send(answer(steps=[call("my-model"), call("homemade")]))
    dearer = {name: {"input": 100, "output": 0} for name in ("my-model", "homemade")}
    later = start(sqlite_url, prices=dearer)
    assert reassess(later.runtime.database, later.runtime.settings, clock).changed == 1
    costs = {key: (row["cost"], row["unpriced_calls"]) for key, row in usage(later).items()}
    assert costs == {"my-model": (pytest.approx(0.003), 0), "homemade": (0.1, 0)}


def test_a_steps_own_field_of_such_a_name_is_kept_and_spoils_nothing(lite):
    reply = lite.send(answer(id="t", steps=[generation(cost="low", latency_ms=-1)]))
    assert len(reply["warnings"]) == 2
    assert lite.trace("t")["attributes"] == {"steps.0.cost": "low", "steps.0.latency_ms": -1}


@pytest.mark.parametrize(
    "model", ["gpt-4o", "claude-sonnet-4-5", "gemini-2.5-pro", "deepseek-chat"]
)
@pytest.mark.parametrize("sent", [1000, 199_999, 200_000, 200_001, 900_000])
def test_a_list_price_is_the_packages_own(model, sent):
    used = {"input_tokens": sent, "output_tokens": 70, "cache_read_tokens": 400}
    own = genai_prices.calc_price(genai_prices.Usage(**used), model, genai_request_timestamp=NOW)
    found = prices.cost_of(model, prices.Tokens(*used.values()), NOW, {})
    assert found == pytest.approx(float(own.total_price))
