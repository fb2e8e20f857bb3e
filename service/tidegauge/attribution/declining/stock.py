"""What frameworks return in place of an answer."""

_NON_ANSWERS = frozenset(
    {
        # LlamaIndex
        "empty response",
        # LangChain and LangGraph
        "agent stopped due to iteration limit or time limit",
        "agent stopped due to max iterations",
        "sorry, need more steps to process this request",
        # LightRAG
        "sorry, i'm not able to provide an answer to that question.[no-context]",
        # GraphRAG
        "i am sorry but i am unable to answer this question given the provided data",
    }
)
_LONGEST = max(map(len, _NON_ANSWERS))


def is_stock(reply: str) -> bool:
    """Only the whole of a reply counts: an answer may well mention an empty response."""
    reply = reply.rstrip().removesuffix(".")
    return len(reply) <= _LONGEST and reply.lower() in _NON_ANSWERS
