"""What Langfuse's SDKs call in ordinary use, answered as they expect. It is their API, not ours."""

import asyncio
import json
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from tidegauge.errors import InputError, TooLargeError, UnreadableError
from tidegauge.feedback.named import record_scores
from tidegauge.feedback.record import Received
from tidegauge.files.records import Record
from tidegauge.ingest.langfuse_scores import read_score, score_in
from tidegauge.ingest.rejections import Rejected
from tidegauge.server.api import otlp
from tidegauge.server.api.bodies import JSON_LIMIT, check_json_size, read_body
from tidegauge.server.api.context import runtime_of
from tidegauge.server.runtime import Runtime
from tidegauge.store.writer import SLICE
from tidegauge.traces.intake import Batch, Intake, storable
from tidegauge.traces.shapes import mapping
from tidegauge.traces.trace import new_id

SCORE_LIMIT = 10_000
_KIND = "feedback"
_OURS = {"id": "tidegauge", "name": "Tidegauge"}

router = APIRouter(prefix="/api/public", include_in_schema=False)
router.add_api_route("/otel/v1/traces", otlp.export_traces, methods=["POST"])


@router.get("/projects")
async def projects() -> Response:
    """`auth_check` wants one."""
    return JSONResponse({"data": [_OURS | {"organization": _OURS, "metadata": {}}]})


@router.post("/media")
async def media() -> Response:
    """With no address to upload to, an SDK takes the file as stored. No check reads media."""
    return JSONResponse({"mediaId": "not-stored", "uploadUrl": None})


@router.post("/scores")
async def post_scores(request: Request) -> Response:
    """One score, or a list."""
    sent = await _json_in(request)
    if isinstance(sent, list):
        intake = await _store(runtime_of(request), sent, lambda score: score)
        if not (errors := [{"message": each.error} for each in intake.rejected]):
            return JSONResponse({"message": "Accepted"}, 202)
        counts = {"accepted": len(intake.ids), "rejected": len(errors)}
        return JSONResponse(counts | {"errors": errors}, 207)
    score = {**mapping(sent), "id": mapping(sent).get("id") or new_id()}
    for refused in (await _store(runtime_of(request), [score], lambda score: score)).rejected:
        raise UnreadableError(refused.error, refused.code)
    return JSONResponse({"id": score["id"], "message": "Accepted"})


@router.post("/ingestion")
async def post_events(request: Request) -> Response:
    """Each event is answered by its id."""
    events = mapping(await _json_in(request)).get("batch")
    if not isinstance(events, list):
        raise UnreadableError("batch: must be a list of events", "invalid_body")
    intake = await _store(runtime_of(request), events, score_in)
    faults = {each.index: each.error for each in intake.rejected}
    ids = [str(mapping(event).get("id", "")) for event in events]
    successes = [{"id": key, "status": 201} for at, key in enumerate(ids) if at not in faults]
    errors = [{"id": ids[at], "status": 400, "message": fault} for at, fault in faults.items()]
    return JSONResponse({"successes": successes, "errors": errors}, 207)


async def _json_in(request: Request) -> Any:
    runtime = runtime_of(request)
    try:
        return await runtime.parse(_parsed, await read_body(request, JSON_LIMIT))
    except InputError as error:
        refused = Rejected("", _KIND, error.code, 1, runtime.clock(), str(error))
        await runtime.note(_KIND, 0, 0, [refused])
        raise


def _parsed(body: bytes) -> Any:
    """By the standard parser, as a comment may end in half an emoji."""
    check_json_size(body)
    try:
        return storable(json.loads(body))
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"the body is not JSON: {error}", "invalid_json") from error


async def _store(
    runtime: Runtime, items: Sequence[object], unwrap: Callable[[object], object]
) -> Intake:
    if len(items) > SCORE_LIMIT:
        raise TooLargeError(f"a request holds at most {SCORE_LIMIT} scores", "too_many_items")
    intake, now, settings = Intake(), runtime.clock(), runtime.settings

    def read(item: object, _warn: Callable[[str], None]) -> Received:
        return read_score(unwrap(item), settings, runtime.masker, now)

    record = partial(record_scores, settings=settings)
    for start in range(0, len(items), SLICE):
        records = [Record(0, item, None) for item in items[start : start + SLICE]]
        batch = await asyncio.to_thread(Batch, records, read)
        writing = runtime.writer.write(record, batch.items, is_under_way=start > 0)
        intake.extend(batch.finish(await writing), start)
    causes = {each.code: each.error for each in intake.rejected}
    counts = Counter(each.code for each in intake.rejected)
    rejected = [Rejected("", _KIND, code, n, now, causes[code]) for code, n in counts.items()]
    await runtime.note(_KIND, intake.accepted, intake.duplicates, rejected)
    return intake
