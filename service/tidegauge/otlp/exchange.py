"""What the user asked and was told, from the spans that enclose the steps."""

import re
from collections.abc import Iterable
from typing import Any

from tidegauge.otlp.dialect import JUDGE, OTHER
from tidegauge.otlp.tree import Node, Tree
from tidegauge.traces.conversation import question_of
from tidegauge.traces.messages import read_messages
from tidegauge.traces.shapes import first_of, parsed

_QUESTIONS = (
    *("messages", "question", "query", "input", "prompt", "message", "content"),
    *("str_or_query_bundle", "query_str", "user_msg"),  # LlamaIndex's.
    "task",  # smolagents'.
)
_ANSWERS = ("messages", "answer", "response", "output", "result", "reply", "content", "text")
_PYTHON_OBJECT = re.compile(
    r"<.* (at 0x[0-9a-fA-F]+|object)>|None|null|\w+\(\w+=.*(\)|\.\.\.)", re.DOTALL
)
_OWN_WORDS = tuple(key for key in _QUESTIONS if key not in ("messages", "prompt", "content"))
# A list or mapping that is still text, because it was cut short or is Python's.
_STRUCTURE = re.compile(r"""\s*[\[{(]\s*([\[{("']|\w+\()|\s*\w+\(\w+=|\w+=[\['"]""")


def at_entry(tree: Tree) -> tuple[str | None, str | None]:
    """The input and output that the request's entry recorded: never a prompt or a list of turns."""
    root = tree.root
    if root is None or root.role is not OTHER or "layer" in root.stated:
        return None, None
    asked, told = root.dialect.exchange(root.span)
    return _prose(_text(_inside(asked, _OWN_WORDS))), _prose(_answer(told))


def is_stopped_by_guard(tree: Tree) -> bool:
    guards = (c for node in tree.nodes for c in tree.children(node) if c.role is JUDGE)
    return any(g.span.error or str(g.stated.get("status")).lower() == "fail" for g in guards)


def question_in(nodes: Iterable[Node]) -> str | None:
    for node in nodes:
        if question := _question(node.dialect.exchange(node.span)[0]):
            return question
    return None


def answer_in(nodes: Iterable[Node]) -> str | None:
    for node in nodes:
        if (answer := _answer(node.dialect.exchange(node.span)[1])) is not None:
            return answer
    return None


def _question(value: Any) -> str | None:
    value = _inside(value, _QUESTIONS)
    return _text(question_of(read_messages(value)) if isinstance(value, list) else value)


def _answer(value: Any) -> str | None:
    """A framework's state is not an answer; the model's last words then stand for it."""
    value = _inside(value, _ANSWERS)
    if isinstance(value, list) and value:
        last = read_messages(value[-1:], "unknown")[0]
        return (last.text or None) if last.role == "assistant" and not last.calls else None
    return _text(value)


def _prose(text: str | None) -> str | None:
    return None if text is None or _STRUCTURE.match(text) else text


def _inside(value: Any, keys: tuple[str, ...]) -> Any:
    value = parsed(value)
    while isinstance(value, dict):
        value = first_of(value, keys)
    return value


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and not _PYTHON_OBJECT.fullmatch(value) else None
