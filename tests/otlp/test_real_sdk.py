"""OpenAI's SDK with its official instrumentation, which captures no content by default."""

import openai
import pytest
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from tests.support.receiver import receiving
from tests.support.samples import ANSWER, QUESTION
from tests.support.service import serving

MESSAGES = [{"role": "user", "content": QUESTION}]


def provider(request):
    if request.json["model"] == "down":
        return 500, {"error": {"message": "overloaded"}}
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant", "content": ANSWER},
    }
    usage = {"prompt_tokens": 120, "completion_tokens": 30, "total_tokens": 150}
    return 200, {"id": "chatcmpl-1", "model": "up", "choices": [choice], "usage": usage}


def test_a_failed_call_is_seen_with_content_capture_off(sqlite_url):
    with serving("serve", "--database", sqlite_url) as service, receiving(provider) as mock:
        tracing = TracerProvider()
        exporter = OTLPSpanExporter(f"{service.address}/v1/traces")
        tracing.add_span_processor(SimpleSpanProcessor(exporter))
        OpenAIInstrumentor().instrument(tracer_provider=tracing)
        try:
            with (
                openai.OpenAI(base_url=mock.url, api_key="none", max_retries=0) as client,
                tracing.get_tracer("app").start_as_current_span("ask") as root,
            ):
                with pytest.raises(openai.InternalServerError):
                    client.chat.completions.create(model="down", messages=MESSAGES)
                client.chat.completions.create(model="up", messages=MESSAGES)
        finally:
            OpenAIInstrumentor().uninstrument()
            tracing.shutdown()
        trace = service.trace(f"{root.get_span_context().trace_id:032x}")
    assert (trace["outcome"], trace["first_failure"]) == ("undetermined", "generation")
    assert "overloaded" in trace["steps"][0]["error"]
    assert (trace["input"], trace["input_tokens"], trace["output_tokens"]) == (None, 120, 30)
