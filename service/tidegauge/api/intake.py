"""`POST /api/v1/traces` and `/api/v1/feedback`. The reply follows the commit."""

import asyncio
import io
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from itertools import islice
from typing import TypeVar

import orjson
from fastapi import APIRouter, Request, Response

from tidegauge.api.bodies import check_json_size, read_body
from tidegauge.api.context import runtime_of
from tidegauge.api.openapi import FEEDBACK_BODY, TRACE_BODY
from tidegauge.api.problems import problem
from tidegauge.errors import InputError, TooLargeError
from tidegauge.feedback.record import Received, record_feedback
from tidegauge.files.records import Record, read_records
from tidegauge.ingest.rejections import Rejected
from tidegauge.store.writer import Recorder
from tidegauge.traces.intake import Batch, Intake, Stored

Item = TypeVar("Item")

ITEM_LIMIT = 100_000

router = APIRouter(prefix="/api/v1", tags=["ingest"])


@router.post("/traces", response_model=Intake, openapi_extra=TRACE_BODY)
async def post_traces(request: Request) -> Response:
    """Store one trace, an array, or JSON Lines. 422 only if every item was rejected."""
    native = runtime_of(request).native
    return await _take_in(request, "trace", native.read, native.record)


@router.post("/feedback", response_model=Intake, openapi_extra=FEEDBACK_BODY)
async def post_feedback(request: Request) -> Response:
    """Store ratings, or a model's scores. They may arrive before their traces."""
    runtime = runtime_of(request)
    read = partial(
        Received.read, masker=runtime.masker, now=runtime.clock(), scores=runtime.settings.scores
    )
    return await _take_in(request, "feedback", read, record_feedback)


async def _take_in(
    request: Request,
    kind: str,
    read: Callable[[object, Callable[[str], None]], Item],
    record: Recorder[Item, Stored | InputError],
) -> Response:
    runtime = runtime_of(request)
    now = runtime.clock()
    try:
        body = await read_body(request)
        batch = await runtime.parse(lambda body: Batch(records_in(body), read), body)
    except InputError as error:
        await runtime.note(kind, 0, 0, [Rejected("", kind, error.code, 1, now, str(error))])
        raise
    results = await asyncio.wrap_future(runtime.writer.submit(record, batch.items))
    intake = batch.finish(results)
    causes = {(batch.app_of(r), r.code): r.error for r in intake.rejected}
    counts = Counter((batch.app_of(r), r.code) for r in intake.rejected)
    rejected = [
        Rejected(app, kind, code, n, now, causes[app, code]) for (app, code), n in counts.items()
    ]
    await runtime.note(kind, intake.accepted, intake.duplicates, rejected)
    return intake_reply(intake)


def intake_reply(intake: Intake) -> Response:
    if intake.rejected and not intake.ids:
        detail = f"every item was rejected; the first: {intake.rejected[0].error}"
        return problem(422, "all_rejected", detail, None, **asdict(intake))
    return Response(orjson.dumps(intake), media_type="application/json")


def records_in(body: bytes) -> list[Record]:
    if not body.strip():
        raise InputError("the body is empty; send a JSON object, array or lines", "empty_body")
    check_json_size(body)
    records = list(islice(read_records(io.BytesIO(body)), ITEM_LIMIT + 1))
    if len(records) > ITEM_LIMIT:
        raise TooLargeError(f"a request holds at most {ITEM_LIMIT} items", "too_many_items")
    return records
