"""The OpenInference conventions, in which lists are flattened into numbered attributes."""

from typing import Any

from tidegauge.otlp import payloads
from tidegauge.otlp.dialect import (
    AID,
    JUDGE,
    MODEL,
    OTHER,
    RETRIEVAL,
    TOOL,
    TOOL_STOPS,
    ModelCall,
    Role,
    declared_schema,
)
from tidegauge.otlp.spans import Span, each_indexed, indexed
from tidegauge.traces.documents import read_document, read_documents
from tidegauge.traces.messages import Message, merged, read_message, read_messages, tool_names
from tidegauge.traces.shapes import mapping, optional_text, parsed
from tidegauge.traces.steps import Document, Retrieval, Tool
from tidegauge.traces.tool_results import unblocked

KIND = "openinference.span.kind"

_CALLED_BY_MODEL = "sanitize_inputs_outputs"  # smolagents sets it, unless code made the call.
_LISTS = ("llm.input_messages.", "llm.output_messages.", "llm.tools.")
_ROLES = {
    "LLM": MODEL,
    "RETRIEVER": RETRIEVAL,
    "TOOL": TOOL,
    "EMBEDDING": AID,
    "RERANKER": AID,
    "EVALUATOR": JUDGE,
    "GUARDRAIL": JUDGE,
}


def role(span: Span) -> Role:
    if "._prepare_" in span.name:  # LlamaIndex gives a model's every method its kind.
        return OTHER
    if span.name == "FinalAnswerTool" and mapping(span.first("input.value")).get(_CALLED_BY_MODEL):
        return OTHER  # It only repeats the reply.
    # A span that is over its limit of attributes may have lost its kind.
    kind = span.attributes.get(KIND, "LLM")
    return _ROLES.get(str(kind).upper(), OTHER)


def model_call(span: Span) -> ModelCall:
    attributes, raw = span.attributes, span.first("output.value")
    sent, replies, offered = each_indexed(attributes, _LISTS, "message.")
    prompt = [_message(each, "user") for each in sent]
    reply = merged([_message(each, "assistant") for each in replies if each.get("role") != "tool"])
    stop_reason = attributes.get("llm.finish_reason") or None
    if raw is not None:
        response = parsed(raw)
        reply = reply or payloads.reply_in(raw, response)
        if refusal := payloads.refusal_in(raw, response, reply):
            reply = Message("assistant", refusal=refusal)
        stop_reason = (
            payloads.cut_short(response) or stop_reason or payloads.stop_reason_in(raw, response)
        )
    elif reply and reply.text is None and not reply.calls:
        reply = None
    payloads.restore_results(prompt, attributes.get("input.value"))
    parameters = mapping(attributes.get("llm.invocation_parameters"))
    tools = [each.get("tool.json_schema") for each in offered]
    if answer := _final_answer(reply):
        reply, stop_reason = answer, None if stop_reason in TOOL_STOPS else stop_reason
    return ModelCall(
        model=span.first("llm.model_name") or parameters.get("model"),
        prompt=prompt or read_messages(span.first("llm.prompts", "input.value")),
        reply=reply,
        stop_reason=stop_reason,
        options=tool_names(tools or parameters.get("tools")),
        schema=declared_schema(parameters.get("response_format")),
    )


def retrieval(span: Span) -> Retrieval:
    query, returned = span.first("input.value"), span.first("retrieval.documents", "output.value")
    listed = indexed(span.attributes, "retrieval.documents.", "document.")
    documents: tuple[Document, ...] | None = tuple(map(read_document, listed))
    # An empty list flattens to no attribute at all. The query shows that content is captured.
    if not (documents or (returned is None and query is not None and not span.incomplete)):
        documents = read_documents(returned)
    return Retrieval(name=span.name, query=optional_text(query), documents=documents)


def tool(span: Span) -> Tool:
    result = span.first("output.value")
    wrapper = mapping(result)
    if "raw_output" in wrapper and not wrapper.get("is_error"):  # LlamaIndex's.
        result = unblocked(wrapper.get("blocks") or wrapper["raw_output"])
    return Tool(
        name=optional_text(span.first("tool.name")),
        arguments=parsed(span.first("input.value")),
        result=result,
    )


def exchange(span: Span) -> tuple[Any, Any]:
    return span.first("input.value"), span.first("output.value")


def _final_answer(reply: Message | None) -> Message | None:
    """In smolagents, a model gives its answer by calling a tool."""
    if reply is None or len(reply.calls) != 1 or reply.calls[0].name != "final_answer":
        return None
    answer = optional_text(mapping(reply.calls[0].arguments).get("answer"))
    return None if answer is None else Message("assistant", answer)


def _message(flat: dict[str, Any], role: str) -> Message:
    if len(flat) == 2 and "content" in flat and "role" in flat:
        return read_message(flat, role)
    given = dict(flat)
    given["tool_calls"] = [
        {key.rpartition(".")[2]: value for key, value in call.items()}
        for call in indexed(flat, "tool_calls.")
    ]
    if name := given.get("function_call_name"):
        given["function_call"] = {
            "name": name,
            "arguments": given.get("function_call_arguments_json"),
        }
    if parts := indexed(flat, "contents."):
        if given["tool_calls"]:  # They may be repeated among the contents.
            parts = [part for part in parts if "tool_call.function.name" not in part]
        given["content"] = [{key.rpartition(".")[2]: v for key, v in p.items()} for p in parts]
    return read_message(given, role)
