"""`POST /api/v1/traces` and `/api/v1/feedback`. The reply follows the commit."""

import io
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import islice
from typing import TypeVar

import orjson
from fastapi import APIRouter, Request, Response

from tidegauge.errors import InputError, TooLargeError
from tidegauge.feedback.record import Received, record_feedback
from tidegauge.files.records import Record, Unread, read_records
from tidegauge.ingest.posted import Posted, read_batch
from tidegauge.ingest.rejections import Rejected, by_cause
from tidegauge.server.api.bodies import check_json_size, read_body
from tidegauge.server.api.context import runtime_of
from tidegauge.server.api.openapi import FEEDBACK_BODY, TRACE_BODY
from tidegauge.server.api.problems import problem
from tidegauge.server.runtime import Runtime
from tidegauge.server.workshop import SMALL_BODY
from tidegauge.store.writer import SLICE, Recorder
from tidegauge.traces.intake import Batch, Intake, Stored

Item = TypeVar("Item")

ITEM_LIMIT = 100_000
_SLICE_BYTES = 2**19

router = APIRouter(prefix="/api/v1", tags=["ingest"])


@router.post("/traces", response_model=Intake, openapi_extra=TRACE_BODY)
async def post_traces(request: Request) -> Response:
    """Store one trace, an array, or JSON Lines. 422 only if every item was rejected."""
    runtime = runtime_of(request)
    return await _take_in(runtime, request, "trace", _read_traces, runtime.native.record)


@router.post("/feedback", response_model=Intake, openapi_extra=FEEDBACK_BODY)
async def post_feedback(request: Request) -> Response:
    """Store ratings, or a model's scores. They may arrive before their traces."""
    return await _take_in(runtime_of(request), request, "feedback", _read_ratings, record_feedback)


def _read_traces(
    runtime: Runtime, records: Iterable[Record], body: bytes
) -> Awaitable[Batch[Posted]]:
    return runtime.workshop.do(partial(read_batch, records, runtime.clock()), len(body))


def _read_ratings(
    runtime: Runtime, records: Iterable[Record], body: bytes
) -> Awaitable[Batch[Received]]:
    rating = partial(
        Received.read, masker=runtime.masker, now=runtime.clock(), scores=runtime.settings.scores
    )
    return runtime.parse(lambda _: Batch(records, rating), body)


async def _take_in(
    runtime: Runtime,
    request: Request,
    kind: str,
    read: Callable[[Runtime, Iterable[Record], bytes], Awaitable[Batch[Item]]],
    record: Recorder[Item, Stored | InputError],
) -> Response:
    now = runtime.clock()
    intake = Intake()
    rejected: list[Rejected] = []
    try:
        body = await read_body(request)
        slices = await runtime.parse(_slices, body)
    except InputError as error:
        await runtime.note(kind, 0, 0, [Rejected("", kind, error.code, 1, now, str(error))])
        raise
    # A slice at a time, so that other senders get their turn and little is held in memory.
    done = 0
    while records := await runtime.parse(lambda _: next(slices, None), body):
        batch = await read(runtime, records, body)
        writing = runtime.writer.write(record, batch.items, is_under_way=done > 0)
        part = batch.finish(await writing)
        runtime.health.count(kind, part.accepted, part.duplicates, {})
        rejected += by_cause(
            Rejected(batch.app_of(each), kind, each.code, 1, now, each.error)
            for each in part.rejected
        )
        intake.extend(part, done)
        done += len(batch)
    if rejected:
        await runtime.note(kind, 0, 0, rejected)
    return intake_reply(intake)


def intake_reply(intake: Intake) -> Response:
    if intake.rejected and not intake.ids:
        detail = f"every item was rejected; the first: {intake.rejected[0].error}"
        return problem(422, "all_rejected", detail, None, **asdict(intake))
    return Response(orjson.dumps(intake), media_type="application/json")


def records_in(body: bytes) -> list[Record]:
    return [record for records in _slices(body) for record in records]


def _slices(body: bytes) -> Iterator[Iterable[Record]]:
    """A body past a limit is refused here, before any of it is stored."""
    if not body or body.isspace():
        raise InputError("the body is empty; send a JSON object, array or lines", "empty_body")
    if len(body) <= SMALL_BODY and body.count(b"{") <= SLICE:
        return iter([Unread(body)])
    check_json_size(body)
    if len(body) >= ITEM_LIMIT and sum(map(body.count, (b"{", b",", b"\n"))) >= ITEM_LIMIT:
        past_limit = islice(read_records(io.BytesIO(body)), ITEM_LIMIT, None)
        if next(past_limit, None):
            raise TooLargeError(f"a request holds at most {ITEM_LIMIT} items", "too_many_items")
    return _sliced(io.BytesIO(body))


def _sliced(stream: io.BytesIO) -> Iterator[list[Record]]:
    records, start = list[Record](), 0
    for record in read_records(stream):
        records.append(record)
        if len(records) == SLICE or stream.tell() - start > _SLICE_BYTES:
            yield records
            records, start = [], stream.tell()
    if records:
        yield records
