"""Content that a span does not show: cut at a limit of length, hidden, or not text."""

import re
from dataclasses import replace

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
    lengths = [
        max([len(value) for value in span.attributes.values() if type(value) is str], default=0)
        for span in spans
    ]
    most = max(lengths, default=0)
    return [
        _uncut(span, length, length == most) if length >= _SHORTEST_LIMIT else span
        for span, length in zip(spans, lengths, strict=True)
    ]


def _uncut(span: Span, limit: int, is_traces_longest: bool) -> Span:
    longest = {k: v for k, v in span.attributes.items() if type(v) is str and len(v) == limit}
    is_usual = is_traces_longest and limit in _USUAL_LIMITS
    if not (is_usual or any(_shows_a_cut(span, *each) for each in longest.items())):
        return span
    lost = {k for k, v in longest.items() if _is_tracers_json(span, k) and parsed(v) is v}
    kept = {key: value for key, value in span.attributes.items() if key not in lost}
    return replace(span, attributes=kept, incomplete=True)


def _shows_a_cut(span: Span, key: str, value: str) -> bool:
    is_closed = value.rstrip()[-1:] == ("]" if value[0] == "[" else "}")
    return bool(_CUT_MARK.search(value[-60:])) or (not is_closed and _is_tracers_json(span, key))


def _is_tracers_json(span: Span, key: str) -> bool:
    is_json = span.attributes.get(key.removesuffix("value") + "mime_type") == "application/json"
    return bool((is_json or _WRITTEN_BY_TRACER.fullmatch(key)) and _JSON.match(span.first(key)))


def without_placeholders(call: ModelCall) -> ModelCall:
    """A text such as `[REDACTED]` stands for one that was not captured."""
    if any(message.text in REDACTIONS for message in call.prompt):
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
