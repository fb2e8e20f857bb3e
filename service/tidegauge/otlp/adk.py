"""Google's Agent Development Kit: the GenAI conventions, or content in `gcp.vertex.agent.*`."""

from tidegauge.otlp import genai
from tidegauge.otlp.dialect import MODEL, OTHER, ModelCall, Role
from tidegauge.otlp.spans import Span
from tidegauge.traces.messages import read_message, read_messages, tool_names
from tidegauge.traces.shapes import listed, mapping
from tidegauge.traces.steps import Tool

_REQUEST, _RESPONSE = "gcp.vertex.agent.llm_request", "gcp.vertex.agent.llm_response"
MARKERS = frozenset([_REQUEST, "gcp.vertex.agent.event_id"])

_CALL = "call_llm"
_NO_RESULT: tuple[object, ...] = ({}, {"result": "<not specified>"})

retrieval, exchange = genai.retrieval, genai.exchange


def mended(span: Span) -> Span:
    """A call's span stays open while the tools that it called run, yet it comes before them."""
    return span.before_its_tools() if span.name == _CALL and not span.error else span


def is_handed_over(span: Span, parent: Span) -> bool:
    """An agent that takes over runs within the span of the model call that chose it."""
    return parent.name == _CALL and span.name.startswith(("invoke_agent", "agent_run"))


def role(span: Span) -> Role:
    if span.name.startswith("execute_tool (merged"):  # It repeats the results of parallel calls.
        return OTHER
    return MODEL if span.name == _CALL else genai.role(span)


def model_call(span: Span) -> ModelCall:
    call = genai.model_call(span)
    request, response = mapping(span.first(_REQUEST)), mapping(span.first(_RESPONSE))
    config = mapping(request.get("config"))
    prompt = read_messages(request.get("contents"))
    if prompt and (instruction := config.get("system_instruction")):
        prompt.insert(0, read_message(instruction, "system"))
    elif not prompt and any(any(message.contents()) for message in call.prompt):
        prompt = call.prompt
    declared = (mapping(each).get("function_declarations") for each in listed(config.get("tools")))
    content = response.get("content")
    call.prompt = prompt
    call.reply = read_message(content, "assistant") if content else call.reply
    call.stop_reason = (
        call.stop_reason or response.get("finish_reason") or response.get("error_code")
    )
    call.options = call.options or tool_names([each for some in declared for each in listed(some)])
    return call


def tool(span: Span) -> Tool:
    """With content capture off, the arguments and the result are both `{}`."""
    step, result = genai.tool(span), span.first("gcp.vertex.agent.tool_response")
    arguments = mapping(span.first("gcp.vertex.agent.tool_call_args"))
    if mapping(result) in _NO_RESULT:
        step.arguments = arguments or step.arguments
    else:
        step.arguments, step.result = arguments, result
    return step
