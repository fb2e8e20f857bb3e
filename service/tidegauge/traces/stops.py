"""Why a model stopped, in each provider's and each SDK's spelling."""

_CALLED_TOOLS = {"toolcall", "toolcalls", "tooluse", "functioncall"}
_CANCELLED = {"abort", "aborted", "canceled", "cancelled", "usercancel"}
_FAILED = {
    "error",
    "failed",
    "insufficientsystemresource",
    "malformedfunctioncall",
    "malformedmodeloutput",
    "malformedresponse",
    "malformedtooluse",
    "missingthoughtsignature",
    "networkerror",
    "timeout",
    "toomanytoolcalls",
    "unexpectedtoolcall",
}


def plain(stop_reason: object) -> str:
    """`FinishReason.TOOL_CALLS`, `ToolCalls` and `tool-calls` are all `toolcalls`."""
    if not stop_reason:
        return ""
    spelled = str(stop_reason).rpartition(".")[2].lower()
    return spelled.replace("_", "").replace("-", "").strip().removeprefix("finishreason")


def is_tool_call(stop_reason: object) -> bool:
    return plain(stop_reason) in _CALLED_TOOLS


def is_cancellation(stop_reason: object) -> bool:
    return plain(stop_reason) in _CANCELLED


def is_failure(stop_reason: object) -> bool:
    return plain(stop_reason) in _FAILED
