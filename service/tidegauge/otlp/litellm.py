"""LiteLLM's `otel` callback: OpenLLMetry's attributes, with tool calls kept out of the reply."""

from collections.abc import Iterable

from tidegauge.otlp import openllmetry
from tidegauge.otlp.dialect import TOOL_STOPS, ModelCall
from tidegauge.otlp.spans import Span, indexed
from tidegauge.traces.messages import Message, ToolCall
from tidegauge.traces.shapes import parsed

MARKERS = frozenset(["litellm.call_id", "metadata.user_api_key_hash"])

_OWN_NAMES = ("litellm_request", "Received Proxy Server Request", "chat ", "embeddings ")

role, retrieval = openllmetry.role, openllmetry.retrieval
tool, exchange = openllmetry.tool, openllmetry.exchange


def model_call(span: Span) -> ModelCall:
    call = openllmetry.model_call(span)
    reply = call.reply or Message("assistant")
    # On a span that several calls wrote to, an earlier one's tool calls remain beside the answer.
    if reply.calls or (reply.text and call.stop_reason not in TOOL_STOPS):
        return call
    reply.calls = [
        ToolCall(None, str(each["name"]), parsed(each.get("arguments")))
        for each in indexed(span.attributes, "gen_ai.completion.", "function_call.")
        if "name" in each
    ]
    call.reply = reply if reply.calls else call.reply
    return call


def is_apps_own(span: Span, children: Iterable[Span]) -> bool:
    """By default each call overwrites the last on the app's span, and the final one may be lost.

    A span of LiteLLM's may have any name, but starts together with its `raw_gen_ai_request`.
    """
    return not span.name.startswith(_OWN_NAMES) and all(c.start != span.start for c in children)
