"""An agent that runs at its provider. Its `invoke_agent` span is all that shows of the model."""

from msgspec.structs import replace

from tidegauge.otlp import genai
from tidegauge.otlp.dialect import MODEL, ModelCall, Role
from tidegauge.otlp.genai import exchange, retrieval, tool
from tidegauge.otlp.spans import Span
from tidegauge.traces.messages import read_messages

__all__ = ["exchange", "model_call", "retrieval", "role", "stands_for_model", "tool"]

_INPUT = ("gen_ai.input.messages", "gen_ai.agent.invocation_input")
_OUTPUT = ("gen_ai.output.messages", "gen_ai.agent.invocation_output")


def stands_for_model(span: Span, *, has_steps: bool) -> bool:
    """In a trace with no model call. A local agent's search may have failed before its first."""
    is_agent = span.first("gen_ai.operation.name") == "invoke_agent"
    return is_agent and (not has_steps or span.first(*_OUTPUT) is not None)


def role(span: Span) -> Role:
    return MODEL


def model_call(span: Span) -> ModelCall:
    """The output is the whole run, with any calls of tools, and the reply is its last message."""
    call, run = genai.model_call(span), read_messages(span.first(*_OUTPUT), "assistant")
    prompt = call.prompt or read_messages(span.first(*_INPUT))
    if not run or (len(run) == 1 and call.reply and not run[0].results):
        return replace(call, prompt=prompt)
    reply = replace(run[-1], calls=[]) if run[-1].text or run[-1].refusal else None
    stop_reason = run[-1].finish_reason or (call.stop_reason if len(run) == 1 else None)
    return replace(call, prompt=prompt, reply=reply, stop_reason=stop_reason)
