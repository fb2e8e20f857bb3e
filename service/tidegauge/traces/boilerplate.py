"""What most traces have in common, as a dictionary that spares each from spelling it out.

Stored fragments point into these bytes, so they must never change. Another dictionary would need
an encoding of its own.
"""

_PROSE = (
    "You are a helpful assistant. You are a customer support assistant. Answer the user's question"
    " using only the information from the context, and cite your sources. If you don't know the"
    " answer, say so. Based on the provided documents, I'm sorry, but I cannot help with that."
    " opentelemetry.instrumentation. openinference.instrumentation. langchain llama_index"
    " ChatCompletion execute_tool invoke_agent retrieve generate search_ lookup_ _query"
    " gpt-4o-mini gpt-4.1-mini claude-sonnet- gemini- session- user-"
)
_JSON = (
    '{"type": "function", "function": {"name": "", "description": "", "parameters": {"type": '
    '"object", "properties": {"query": {"type": "string"}}, "required": ["'
    '[{"role": "user", "parts": [{"type": "text", "content": "'
    '"}]}, {"role": "assistant", "parts": [{"type": "tool_call", "id": "call_", "arguments": {"'
    '"finish_reason": "stop"}]{"model": "", "temperature": {"status": "_id": '
    '"messages":[{"role":"system","content":""},{"role":"user","content":""},{"role":"assistant",'
    '"tool_calls":[{"id":"","app":"","environment":"production","version":"","time":"'
    '","user":"","session":"","input":"","output":"","latency_ms":,"input_tokens":,"output_tokens":'
    '"steps":[{"layer":"retrieval","query":"","documents":[{"id":"","text":"","score":0.'
    '"}]},{"layer":"context","text":""},{"layer":"generation","model":"","output":"'
    '"},{"layer":"tool","name":"","arguments":{},"result":{"status":"'
)
_KEYS = (
    *(f"service.{key}" for key in ("instance.id", "version", "name")),
    *("telemetry.sdk.version", "deployment.environment.name", "session.id", "user.id"),
    *(f"gen_ai.{key}" for key in ("provider.name", "system_instructions", "conversation.id")),
    *(f"gen_ai.response.{key}" for key in ("model", "id", "finish_reasons")),
    *(f"gen_ai.tool.{key}" for key in ("name", "call.id", "call.arguments", "call.result")),
    *(f"gen_ai.{side}.messages" for side in ("input", "output")),
    *(f"gen_ai.usage.{side}_tokens" for side in ("input", "output")),
    *("gen_ai.request.model", "input.value", "output.value", "tool.name", "tool.description"),
    *(f"llm.{key}" for key in ("model_name", "invocation_parameters", "tools.0.tool.json_schema")),
    *(f"llm.token_count.{key}" for key in ("prompt", "completion", "total")),
    *(
        f"retrieval.documents.{n}.document.{k}"
        for n in range(5)
        for k in ("id", "content", "score")
    ),
    *(f"llm.{side}_messages.{n}.message.content" for side in ("input", "output") for n in (0, 1)),
)
_KINDS = ("AGENT", "EMBEDDING", "GUARDRAIL", "TOOL", "RETRIEVER", "CHAIN", "LLM")
_ATTRIBUTES = (
    ("telemetry.sdk.language", "python"),
    ("telemetry.sdk.name", "opentelemetry"),
    ("gen_ai.operation.name", "chat"),
    ("input.mime_type", "application/json"),
    ("output.mime_type", "application/json"),
    *(("openinference.span.kind", kind) for kind in _KINDS),
    ("llm.provider", "openai"),
    ("llm.input_messages.0.message.role", "system"),
    ("llm.input_messages.1.message.role", "user"),
    ("llm.output_messages.0.message.role", "assistant"),
)


def _field(number: int, content: str) -> str:
    """As protobuf spells a short one."""
    return f"{chr(number << 3 | 2)}{chr(len(content))}{content}"


BOILERPLATE = "".join(
    [
        _PROSE,
        _JSON,
        *(f"{_field(1, key)}\x12" for key in _KEYS),
        *(_field(9, _field(1, key) + _field(2, _field(1, value))) for key, value in _ATTRIBUTES),
    ]
).encode()
