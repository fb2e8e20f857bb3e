"""Sending what is due. Whatever is not answered with a 2xx is tried again, without end."""

import base64
import hmac
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import cache, partial

import httpx
import orjson
import structlog

from tidegauge.clock import Clock
from tidegauge.config.notify import Receiver
from tidegauge.config.section import secret
from tidegauge.outbox import queue
from tidegauge.store.database import Database

log = structlog.get_logger(__name__)

_TIMEOUT_SECONDS = 5
_ALERTS_PATH = "/api/v2/alerts"
_ENCODED_KEY = re.compile(r"whsec_((?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2,3})?)=*")


class DeliveryError(Exception):
    """Says why, without the URL."""


class UnreachableError(DeliveryError):
    pass


def deliver(database: Database, receivers: Sequence[Receiver], clock: Clock) -> None:
    """Each receiver has a thread, so one that hangs does not hold up the others."""
    with ThreadPoolExecutor() as pool:
        distinct = {receiver.key: receiver for receiver in receivers}.values()
        list(pool.map(partial(_deliver_to, database, clock), distinct))


def send(receiver: Receiver, message_id: str, body: object, now: datetime) -> None:
    url, content = str(receiver.url), orjson.dumps(body)
    if receiver.kind == "alertmanager":
        url = url.rstrip("/").removesuffix(_ALERTS_PATH) + _ALERTS_PATH
    headers = {"content-type": "application/json"} | _signed(receiver, message_id, content, now)
    try:
        reply = _client().post(url, content=content, headers=headers)
    except httpx.HTTPError as error:
        raise UnreachableError(f"{type(error).__name__}: {error}") from error
    if not reply.is_success:
        raise DeliveryError(f"it answered {reply.status_code} {reply.reason_phrase}")


def _deliver_to(database: Database, clock: Clock, receiver: Receiver) -> None:
    with database.read() as connection:
        messages = queue.due(connection, receiver.key, clock())
    for message in messages:
        try:
            send(receiver, message.id, message.body, clock())
        except DeliveryError as error:
            log.warning("delivery failed", receiver=receiver.key, cause=str(error))
            database.transact(partial(queue.postpone, message=message, now=clock()))
            if isinstance(error, UnreachableError):
                return
        else:
            database.transact(partial(queue.delivered, message=message))


def _signed(receiver: Receiver, message_id: str, content: bytes, now: datetime) -> dict[str, str]:
    """The headers of the Standard Webhooks specification."""
    timestamp = str(int(now.timestamp()))
    headers = {"webhook-id": message_id, "webhook-timestamp": timestamp}
    if receiver.secret_env:
        signed = f"{message_id}.{timestamp}.".encode() + content
        digest = hmac.digest(_key(secret(receiver.secret_env)), signed, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(digest).decode()}"
    return headers


def _key(given: str) -> bytes:
    """That specification's libraries write a key as `whsec_` and its base64."""
    encoded = _ENCODED_KEY.fullmatch(given)
    return base64.b64decode(f"{encoded[1]}==") if encoded else given.encode()


@cache
def _client() -> httpx.Client:
    return httpx.Client(timeout=_TIMEOUT_SECONDS)
