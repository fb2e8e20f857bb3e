"""Content that a span does not show: cut at a limit of length, hidden, or not text."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from tidegauge.otlp.dialect import ModelCall
from tidegauge.otlp.spans import REDACTIONS, Span
from tidegauge.traces.fields import as_text
from tidegauge.traces.shapes import parsed

_SHORTEST_LIMIT = 64
_USUAL_LIMITS = frozenset([*(2**n for n in range(7, 21)), 4095, *range(500, 100_001, 500)])
_CUT_MARK = re.compile(r"truncated[^\n]{0,30}[\])>]\W*$|(\.\.\.|…)\W?truncated\W*$", re.IGNORECASE)
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
# A tracer wrote the JSON in these, so it was whole once. A model's own may never have been.
_WRITTEN_BY_TRACER = re.compile(
    r"gen_ai\.((in|out)put\.messages|system_instructions|tool\.definitions|retrieval\.documents)"
    r"|gen_ai\.prompt|llm\.invocation_parameters|.*\.json_schema|traceloop\.entity\.\w+"
)
_OUTPUTS = ("output.value", "gen_ai.output.", "gen_ai.completion", "llm.output_messages.")
_NOT_TEXT = re.compile(
    r"""type["']?: ?["']?(image|audio|output_audio|speech|video|uri|blob|file|binary|document"""
    r"""|computer_call|mcp_approval_request)|["'](audio|images?|inline_?[dD]ata|file_?[dD]ata)"""
    r"""["']: ?\[?\{|b64_json|message_content\.(image|audio)"""
)


def without_cut_values(spans: list[Span]) -> list[Span]:
    """An SDK cuts every value at one length, and does not say so. JSON that is cut says nothing."""
    longest = {span: texts for span in spans if (texts := _longest(span))}
    limits, most = set(), 0
    for span, texts in longest.items():
        for key, text in texts.items():
            most = len(text) if len(text) > most else most
            if _shows_a_cut(span, key, text):
                limits.add(len(text))
    if most in _USUAL_LIMITS or (most % 50 == 0 and len(_of_length(longest.values(), most)) > 1):
        limits.add(most)
    if not limits:
        return spans
    cut = {
        span for span, texts in longest.items() if not limits.isdisjoint(map(len, texts.values()))
    }
    return [_uncut(span, longest[span]) if span in cut else span for span in spans]


def _longest(span: Span) -> dict[str, str]:
    """Its longest text, or all that are as long, unless no limit is that short."""
    length = _SHORTEST_LIMIT
    texts: dict[str, str] = {}
    for key, value in span.attributes.items():
        if type(value) is str and len(value) >= length:
            if len(value) > length:
                length, texts = len(value), {}
            texts[key] = value
    return texts


def _of_length(longest: Iterable[dict[str, str]], length: int) -> set[str]:
    return {text for texts in longest for text in texts.values() if len(text) == length}


def _uncut(span: Span, longest: dict[str, str]) -> Span:
    lost = {k for k, v in longest.items() if _is_tracers_json(span, k) and parsed(v) is v}
    kept = {key: value for key, value in span.attributes.items() if key not in lost}
    return replace(span, attributes=kept, incomplete=True)


def _shows_a_cut(span: Span, key: str, value: str) -> bool:
    if "truncated" in value[-60:].lower() and _CUT_MARK.search(value[-60:]):
        return True
    if not _JSON.match(value):
        return False
    is_closed = value.rstrip()[-1:] == ("]" if value[0] == "[" else "}")
    return not is_closed and _is_tracers_json(span, key)


def _is_tracers_json(span: Span, key: str) -> bool:
    is_json = span.attributes.get(key.removesuffix("value") + "mime_type") == "application/json"
    return bool((is_json or _WRITTEN_BY_TRACER.fullmatch(key)) and _JSON.match(span.first(key)))


def without_placeholders(call: ModelCall) -> ModelCall:
    """A text such as `[REDACTED]` stands for one that was not captured."""
    for message in call.prompt:
        if message.text in REDACTIONS:
            call.prompt = []
    if call.reply and call.reply.text in REDACTIONS and not call.reply.calls:
        call.reply = None
    return call


def replied_without_text(span: Span) -> bool:
    """Whether the model's reply was a picture, speech or a file."""
    outputs = [
        f"{k}: {as_text(v)}" for k, v in span.attributes.items() if k.startswith(_OUTPUTS)
    ] + [as_text(e.body or dict(e.attributes)) for e in span.events if e.name == "gen_ai.choice"]
    has_audio = bool(span.first("llm.token_count.completion_details.audio"))
    return has_audio or any(map(_NOT_TEXT.search, outputs))
