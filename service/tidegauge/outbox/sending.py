"""One attempt to hand a message to a receiver."""

import base64
import hmac
import re
from datetime import datetime
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import orjson

from tidegauge import outgoing
from tidegauge.config.section import secret

DEADLINE_SECONDS = 5
_BYTES_READ = 4096
_CHARACTERS_KEPT = 200
_SHORTEST_SECRET = 6
_ENCODED_KEY = re.compile(r"whsec_((?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2,3})?)=*")


class Destination(NamedTuple):
    key: str
    url: str
    secret_env: str | None


class DeliveryError(Exception):
    """Says why, without the URL. There is no `status` if the receiver did not answer."""

    def __init__(
        self, cause: str, status: int | None = None, retry_after: int | None = None
    ) -> None:
        super().__init__(cause)
        self.status, self.retry_after = status, retry_after


def send(to: Destination, message_id: str, body: object, now: datetime) -> None:
    content = orjson.dumps(body)
    headers = _signed(to, message_id, content, now)
    try:
        reply = outgoing.post(
            to.url,
            content,
            headers,
            seconds=DEADLINE_SECONDS,
            limit=_BYTES_READ,
            reads_success=False,
        )
    except outgoing.NoReplyError as error:
        raise DeliveryError(_fit_for_a_log(str(error), to.url)) from error
    if not reply.is_success:
        cause = f"it answered {reply.headline}: {_fit_for_a_log(reply.text, to.url)}"
        raise DeliveryError(cause.removesuffix(": "), reply.status, reply.retry_after)


def _fit_for_a_log(said: str, url: str) -> str:
    """One short line. Error pages often repeat the URL, any part of which may be a secret."""
    address = urlsplit(url)
    pieces = re.split(r"[/&=]", f"{address.path}/{address.query}")
    parts = [url, address.path, address.query, address.password or ""]
    parts += [piece for piece in pieces if len(piece) >= _SHORTEST_SECRET]
    for part in parts:
        if part.strip("/"):
            said = said.replace(part, "…").replace(unquote(part), "…")
    printable = "".join(each if each.isprintable() else " " for each in said)
    return " ".join(printable.split())[:_CHARACTERS_KEPT]


def _signed(to: Destination, message_id: str, content: bytes, now: datetime) -> dict[str, str]:
    """The headers of the Standard Webhooks specification."""
    timestamp = str(int(now.timestamp()))
    headers = {"webhook-id": message_id, "webhook-timestamp": timestamp}
    if to.secret_env:
        signed = f"{message_id}.{timestamp}.".encode() + content
        digest = hmac.digest(_key(secret(to.secret_env)), signed, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(digest).decode()}"
    return headers


def _key(given: str) -> bytes:
    """That specification's libraries write a key as `whsec_` and its base64."""
    encoded = _ENCODED_KEY.fullmatch(given)
    return base64.b64decode(f"{encoded[1]}==") if encoded else given.encode()
