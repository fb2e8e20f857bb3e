"""Retrieved documents, read from whatever a retriever, or a tool that is one, returned."""

import math
import re
from datetime import date
from typing import Any

from tidegauge.errors import InputError
from tidegauge.files.times import parse_date
from tidegauge.traces.fields import as_text
from tidegauge.traces.shapes import first_of, mapping, optional_text, parsed
from tidegauge.traces.steps import Document, Retrieval, Tool
from tidegauge.traces.tool_results import payload

_COLLECTIONS = ("documents", "docs", "results", "matches", "hits", "nodes", "outputs", "output")
_TEXTS = ("content", "text", "page_content", "pageContent", "document", "snippet", "chunk", "body")
_WRAPPERS = frozenset(["metadata", "kwargs", "node"])
_NOTHING = re.compile(
    r"\s*(no\b.{0,40}\b(found|results?|match(es)?)|(未|没有)找到.{0,20})?[.。]?\s*", re.IGNORECASE
)


def read_documents(returned: Any) -> tuple[Document, ...] | None:
    """None where nothing was captured."""
    found = parsed(returned)
    if isinstance(found, dict):
        collection = next((key for key in _COLLECTIONS if key in found), None)
        if collection:
            return read_documents(found[collection] or [])
    if found is None:
        return None
    if not found or (isinstance(found, str) and _NOTHING.fullmatch(found[:200])):
        return ()
    return tuple(map(read_document, found if isinstance(found, list) else [found]))


def read_document(raw: Any) -> Document:
    if isinstance(raw, str) and "node" in (scored := mapping(raw)):  # As LlamaIndex's may come.
        raw = scored
    if not isinstance(raw, dict):
        return Document(text=as_text(raw))
    about = raw
    if not _WRAPPERS.isdisjoint(raw):
        about = mapping(raw.get("metadata")) | raw | mapping(raw.get("kwargs") or raw.get("node"))
    text = first_of(about, _TEXTS)
    source, score = about.get("id") or about.get("source") or about.get("id_"), about.get("score")
    since, until = about.get("valid_from"), about.get("valid_to")
    return Document(
        optional_text(source),
        as_text(raw) if text is None and source is None and score is None else optional_text(text),
        float(score) if isinstance(score, (int, float)) and math.isfinite(score) else None,
        _day(since) if since else None,
        _day(until) if until else None,
    )


def as_retrieval(tool: Tool) -> Retrieval:
    """The search that a call of a tool really was."""
    asked = mapping(tool.arguments)
    return Retrieval(
        name=tool.name,
        error=tool.error,
        incomplete=tool.incomplete,
        query=optional_text(asked.get("query", tool.arguments)),
        documents=None if tool.error else read_documents(payload(tool.result)),
    )


def _day(value: Any) -> date | None:
    try:
        return parse_date(value)
    except InputError:  # Metadata is the app's own, and may mean something else by the name.
        return None
