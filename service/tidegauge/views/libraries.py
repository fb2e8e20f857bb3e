"""What to switch on in each instrumentation library, which is known by its spans' scope."""

import re
from typing import NamedTuple

_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_ON_SPANS = f"OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and {_CAPTURE}=SPAN_ONLY"
_KERNEL = "SEMANTICKERNEL_EXPERIMENTAL_GENAI_ENABLE_OTEL_DIAGNOSTICS"


class Library(NamedTuple):
    name: str
    scope: str  # A pattern for the whole of the scope's name.
    content: str  # How to have prompts and answers recorded.
    calls: str  # How to have a span for each model call.


LIBRARIES = (
    Library(
        "OpenTelemetry's GenAI instrumentation",
        r"opentelemetry\.(instrumentation\.(\w+_v2|google_genai|genai\..*)|util\.genai.*)",
        f"set {_ON_SPANS}. In its older mode, set the second to true and export logs here too",
        "call the instrumentor's `instrument()` before the model's client is made",
    ),
    Library(
        "OpenInference",
        r"@arizeai/openinference.*|openinference\..*",
        "unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the other"
        " OPENINFERENCE_HIDE_* variables, and the `hide_*` options of its TraceConfig",
        "add its instrumentor for the model's client, with the same tracer provider",
    ),
    Library(
        "OpenLLMetry",
        r"@?traceloop.*|opentelemetry\.instrumentation\.(openai(\.v\d|_agents)?|anthropic|langchain"
        r"|llamaindex|bedrock|cohere|crewai|groq|haystack|mistralai|ollama|together|vertexai"
        r"|google_generativeai)",
        "set TRACELOOP_TRACE_CONTENT=true",
        "call `Traceloop.init()` before the model is called, and leave its client in `instruments`",
    ),
    Library(
        "the Vercel AI SDK",
        r"ai",
        "leave `recordInputs` and `recordOutputs` true in `experimental_telemetry`",
        "pass `experimental_telemetry: { isEnabled: true }` to each `generateText` or `streamText`",
    ),
    Library(
        "Google ADK",
        r"gcp\.vertex\.agent",
        f"set ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true, or {_ON_SPANS}",
        "let its `call_llm` and `generate_content` spans through any sampler or filter",
    ),
    Library(
        "Semantic Kernel",
        r"semantic_kernel.*|Microsoft\.SemanticKernel.*",
        f"set {_KERNEL}_SENSITIVE=true",
        f"set {_KERNEL}=true before the app starts",
    ),
    Library(
        "Spring AI",
        r"org\.springframework\.(boot|ai).*",
        "add an `ObservationFilter` that puts `gen_ai.prompt` and `gen_ai.completion` on the span."
        " `spring.ai.chat.observations.log-prompt` writes only to the app's log",
        "give the chat model the app's `ObservationRegistry`, and set"
        " `management.tracing.sampling.probability=1.0`",
    ),
    Library(
        "Pydantic AI",
        r"pydantic-ai",
        "pass `InstrumentationSettings(include_content=True)` to `Agent.instrument_all`",
        "call `Agent.instrument_all()`",
    ),
    Library(
        "LiteLLM",
        r"litellm",
        "set USE_OTEL_LITELLM_REQUEST_SPAN=true, and leave `turn_off_message_logging` false",
        "set USE_OTEL_LITELLM_REQUEST_SPAN=true",
    ),
    Library(
        "Langfuse",
        r"langfuse-sdk",
        "give each generation its `input` and `output`. With `@observe`, leave `capture_input`,"
        " `capture_output` and LANGFUSE_OBSERVE_DECORATOR_IO_CAPTURE_ENABLED on",
        'record each model call with `as_type="generation"`, or use `langfuse.openai`',
    ),
)


def library_of(scope: str) -> Library | None:
    return next((each for each in LIBRARIES if re.fullmatch(each.scope, scope)), None)
