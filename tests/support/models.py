"""A scripted chat server. A script takes what was shown, and gives a reply or an HTTP status."""

import json
from contextlib import contextmanager

from tests.support.receiver import receiving


def verdict(passed, reason="because"):
    return json.dumps({"reason": reason, "verdict": "pass" if passed else "fail"})


def by_wording(shown):
    return verdict("wrong" not in shown["output"])


@contextmanager
def scripted(script=by_wording):
    def answer(request):
        system, user = (message["content"] for message in request.json["messages"])
        wanted = request.json.get("response_format", {}).get("json_schema", {}).get("schema", {})
        reply = server.script(json.loads(user) | {"system": system, "keys": wanted.get("required")})
        if isinstance(reply, int):
            return reply, {"error": "scripted"}
        text, stop = reply if isinstance(reply, tuple) else (reply, "stop")
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": stop}
        return 200, {"choices": [choice], "usage": {"prompt_tokens": 30, "completion_tokens": 7}}

    with receiving(answer) as server:
        server.script = script
        server.judge = {"base_url": f"{server.url}/v1", "model": "scripted"}
        server.toml = f'[judges.j]\nbase_url = "{server.url}/v1"\nmodel = "scripted"\n'
        yield server
