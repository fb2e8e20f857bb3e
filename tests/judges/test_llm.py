import pytest

from tests.support.receiver import receiving
from tidegauge.config.judges import JudgeSettings
from tidegauge.judges.llm import Model, ModelDownError, object_schema, prompt

PASSED = {"choices": [{"message": {"content": "pass"}}]}


def ask(status, body, to=b"", **own):
    """The server answers so `to` the requests that hold those bytes."""
    with receiving(
        lambda request: (status, body) if to in request.raw else (200, PASSED)
    ) as server:
        model = Model(JudgeSettings(base_url=server.url, model="m", **own))
        return model.ask(prompt("Judge it.", output="Ask Ada."), object_schema())


@pytest.mark.parametrize(
    ("message", "setting"),
    [
        ("Unsupported parameter: 'max_tokens' is not supported with this model.", "decoding"),
        ("'temperature' does not support 0 with this model.", "decoding"),
        ("'response_format' of type 'json_schema' is not supported.", "response_format"),
    ],
)
def test_a_setting_that_the_server_refuses_is_named_and_leaves_nothing_unscored(message, setting):
    with pytest.raises(ModelDownError, match=f"another `{setting}`.*{message[:-1]}"):
        ask(400, {"error": {"message": message}})


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "'max_tokens' is too large for so long a prompt"}},
        {"error": {"message": "Unsupported character in the prompt"}},
        {"error": {"message": None}},
        [],
    ],
)
def test_a_refusal_of_one_request_stays_its_own(body):
    assert ask(400, body, to=b"Ada").stop == "rejected"


@pytest.mark.parametrize("field", ["error", "message"])
def test_the_servers_reason_is_given_without_the_key(monkeypatch, field):
    monkeypatch.setenv("JUDGE_KEY", "s3cret")
    with pytest.raises(ModelDownError, match=r"401 Unauthorized: the key … has expired$"):
        ask(401, {field: "the key s3cret\nhas expired."}, api_key_env="JUDGE_KEY")


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, {"error": {"message": "Out of credit"}}),
        (400, [{"error": {"code": 400, "message": "Out of credit"}}]),
        (422, {"detail": [{"msg": "Out of credit"}]}),
        (400, "Out of credit"),
    ],
)
def test_a_refusal_of_every_call_is_no_fault_of_the_request(status, body):
    with pytest.raises(ModelDownError, match=rf"refuses every call.* {status} .*: Out of credit$"):
        ask(status, body)


def test_why_one_request_was_refused_is_logged_short_and_without_the_key(monkeypatch, caplog):
    monkeypatch.setenv("JUDGE_KEY", "s3cret")
    body = {"error": "too long\nfor s3cret" + " and so on" * 999}
    call = ask(400, body, to=b"Ada", api_key_env="JUDGE_KEY")
    [line] = caplog.messages
    assert "400 Bad Request: too long for …" in line
    assert len(line) < 400
    assert "s3cret" not in repr(call)


DEPLOYMENT, VERSION = "/openai/deployments/d", "?api-version=2024-10-21"
CHAT, TOKEN = "/chat/completions", "eyJh.eyJi.c2ln"


@pytest.mark.parametrize(
    ("given", "key", "path", "api_key", "authorization"),
    [
        (DEPLOYMENT + VERSION, "k", DEPLOYMENT + CHAT + VERSION, "k", None),
        (DEPLOYMENT + CHAT + VERSION, "k", DEPLOYMENT + CHAT + VERSION, "k", None),
        (f"{DEPLOYMENT}/{VERSION}", TOKEN, DEPLOYMENT + CHAT + VERSION, None, f"Bearer {TOKEN}"),
        ("/openai/v1/", "k", f"/openai/v1{CHAT}", "k", "Bearer k"),
        ("/v1", "k", f"/v1{CHAT}", None, "Bearer k"),
    ],
)
def test_azure_gets_its_own_address_and_header(
    monkeypatch, given, key, path, api_key, authorization
):
    monkeypatch.setenv("JUDGE_KEY", key)
    with receiving(lambda request: (200, PASSED)) as server:
        settings = JudgeSettings(base_url=server.url + given, model="d", api_key_env="JUDGE_KEY")
        assert Model(settings).ask(prompt("Judge it."), object_schema()).reply == "pass"
    [sent] = server.requests
    assert sent.path == path
    assert (sent.headers["api-key"], sent.headers["authorization"]) == (api_key, authorization)
