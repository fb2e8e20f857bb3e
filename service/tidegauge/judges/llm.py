"""A client for any OpenAI-compatible chat server, and the one place where calls are retried."""

import json
import logging
import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

import orjson

from tidegauge import outgoing
from tidegauge.config.judges import JudgeSettings
from tidegauge.config.section import secret
from tidegauge.errors import InputError, UnavailableError
from tidegauge.judges import cut_prompt
from tidegauge.judges.endpoint import Endpoint

# Outside the service, structlog would print among a command's results.
log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")
Messages = list[dict[str, str]]
Schema = dict[str, Any]

REJECTED, PROMPT_CUT = "rejected", "prompt_cut"

_WAITS = (0.25, 1.0, 2.0)  # In seconds, between attempts.
_LONGEST_WAIT = 10
_LARGEST_REPLY = 4 << 20
_REFUSES_THIS_REQUEST = (400, 413, 422)
# A prompt that is too long is also blamed on `max_tokens`, but not in these words.
_UNSUPPORTED = re.compile(r"unsupported|not support|unrecogni[sz]ed|unknown", re.IGNORECASE)


class ModelDownError(UnavailableError):
    """No request is getting through, so nothing was paid for."""


class ModelTimeoutError(UnavailableError):
    pass


@dataclass(frozen=True)
class Call:
    """One exchange with a model, whole.

    `stop` is `rejected` if the server would not take it, and `prompt_cut` if the model was given
    only a part. `fault` then says more.
    """

    prompt: Messages
    reply: str
    stop: str | None
    model: str
    decoding: dict[str, Any]
    input_tokens: int | None = None
    output_tokens: int | None = None
    fault: str = ""


class Model:
    def __init__(self, settings: JudgeSettings) -> None:
        if not settings.model:
            raise InputError("this judge has no `base_url` and `model`", "invalid_settings")
        self.settings, self.name = settings, settings.model

    def ask(self, prompt: Messages, schema: Schema) -> Call:
        """A reply that is meant to fit the schema. Whether it does is for the caller to find."""
        key = secret(self.settings.api_key_env) if self.settings.api_key_env else None
        server = Endpoint(str(self.settings.base_url), key)
        reply = self._post(server, self._body(prompt, schema))
        call = self._read(server, prompt, reply)
        # Servers share no wording for whose fault a refusal is, so ask again without the texts.
        if not reply.is_success and not self._takes(server, _blank(prompt), schema):
            advice = "check the judge's settings and its account"
            raise ModelDownError(f"{self.name} refuses every call, so {advice}: {call.fault}")
        if call.fault:
            log.warning("a call to %s is of no use: %s", self.name, call.fault)
        return call

    def _takes(self, server: Endpoint, prompt: Messages, schema: Schema) -> bool:
        return self._post(server, self._body(prompt, schema)).is_success

    def _body(self, prompt: Messages, schema: Schema) -> dict[str, Any]:
        kind, decoding = self.settings.response_format, self.settings.decoding
        described = {"json_schema": {"name": "reply", "strict": True, "schema": schema}}
        wanted = {"type": kind} | (described if kind == "json_schema" else {})
        body = {"model": self.name, "messages": prompt, **decoding}
        return body if kind == "text" else body | {"response_format": wanted}

    def _read(self, server: Endpoint, prompt: Messages, reply: outgoing.Reply) -> Call:
        decoding = self.settings.decoding
        try:
            answer = orjson.loads(reply.body)
            choice, usage = answer["choices"][0], answer.get("usage") or {}
            text = choice["message"].get("content") or choice["message"].get("refusal") or ""
            tokens = usage.get("prompt_tokens"), usage.get("completion_tokens")
            stop, served = choice.get("finish_reason"), answer.get("model") or self.name
        except (ValueError, LookupError, TypeError, AttributeError):
            said, fault = server.masked(reply.text)[:2000], server.account_of(reply)
            return Call(prompt, said, REJECTED, self.name, decoding, fault=fault)
        read, written = (count if isinstance(count, int) else None for count in tokens)
        cut = cut_prompt.found_in(answer, prompt[-1]["content"] if prompt else "")
        stop = PROMPT_CUT if cut else stop and str(stop)
        return Call(prompt, str(text), stop, str(served), decoding, read, written, cut)

    def _post(self, server: Endpoint, body: dict[str, Any]) -> outgoing.Reply:
        """The judge's `timeout` covers every attempt, and the waits between them."""
        deadline = time.monotonic() + self.settings.timeout.total_seconds()
        for wait in (*_WAITS, None):
            try:
                reply = self._attempt(server, body, deadline - time.monotonic())
            except outgoing.NoReplyError as error:
                cause, asked = server.masked(str(error)), None
            else:
                said = server.complaint(reply) if 400 <= reply.status < 500 else ""
                if setting := self._refused_setting(said):
                    advice = f"{self.name} needs another `{setting}` in the judge's settings"
                    raise ModelDownError(f"{advice}: {said}")
                if reply.is_success or reply.status in _REFUSES_THIS_REQUEST:
                    return reply
                cause, asked = server.account_of(reply), reply.retry_after
                if not (reply.status >= 500 or reply.status in (408, 409, 429)):
                    break
            pause = (wait or 0) if asked is None else min(asked, _LONGEST_WAIT)
            if wait is None or time.monotonic() + pause >= deadline:
                break
            time.sleep(pause)
        raise ModelDownError(f"{self.name} is unavailable: {cause}")

    def _attempt(self, server: Endpoint, body: object, seconds: float) -> outgoing.Reply:
        content = json.dumps(body).encode()
        try:
            reply = outgoing.post(
                server.url, content, server.headers, seconds=seconds, limit=_LARGEST_REPLY
            )
            if reply.is_success and reply.cut_by:
                raise reply.cut_by
        except outgoing.LateError as error:
            late = f"{self.name} did not answer in {self.settings.timeout.total_seconds():g} s"
            advice = "raise the judge's `timeout`, or lower its `concurrency`"
            raise ModelTimeoutError(f"{late}: {advice}") from error
        return reply

    def _refused_setting(self, complaint: str) -> str | None:
        """Such a refusal is no verdict on one request: every other would get it too."""
        named = set(re.findall(r"\w+", complaint)) if _UNSUPPORTED.search(complaint) else set()
        if named & self.settings.decoding.keys():
            return "decoding"
        return "response_format" if "response_format" in named else None


def object_schema(**properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def prompt(instructions: str, **data: object) -> Messages:
    """What is judged goes in as JSON strings, out of which no text can break."""
    given = {name: value for name, value in data.items() if value is not None}
    return [
        {"role": "system", "content": instructions},
        {"role": "user", "content": orjson.dumps(given, option=orjson.OPT_INDENT_2).decode()},
    ]


def _blank(asked: Messages) -> Messages:
    """The same instructions, with a harmless word in place of each thing to be judged."""
    instructions, given = (message["content"] for message in asked)
    return prompt(instructions, **dict.fromkeys(orjson.loads(given), "Hello."))


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], concurrency: int
) -> Iterator[Result]:
    """In order. After a failure no more is begun, but what is under way, and paid for, finishes.

    The threads are daemons, so a call that hangs does not hold up a shutdown.
    """
    faults: list[Exception] = []

    def attempt(item: Item) -> list[Result]:
        try:
            return [] if faults else [work(item)]
        except Exception as error:
            faults.append(error)
            return []

    with ThreadPool(concurrency) as pool:
        for results in pool.imap(attempt, items):
            yield from () if faults else results
    if faults:
        raise faults[0]
