import pytest

from tests.support.receiver import receiving
from tidegauge.config.judges import JudgeSettings
from tidegauge.judges.llm import Model, ModelDownError, object_schema, prompt


def ask(status, body, **own):
    with receiving(lambda request: (status, body)) as server:
        model = Model(JudgeSettings(base_url=server.url, model="m", **own))
        return model.ask(prompt("Judge it."), object_schema())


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
    assert ask(400, body).stop == "rejected"


@pytest.mark.parametrize("field", ["error", "message"])
def test_the_servers_reason_is_given_without_the_key(monkeypatch, field):
    monkeypatch.setenv("JUDGE_KEY", "s3cret")
    with pytest.raises(ModelDownError, match=r"401 Unauthorized: the key … has expired$"):
        ask(401, {field: "the key s3cret\nhas expired."}, api_key_env="JUDGE_KEY")
