"""Working that is written in symbols, such as `(150 - 120) / 120 = 25%`."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from tidegauge.attribution import numerals
from tidegauge.attribution.figures.reading import Figure

_MAX_TOKENS = 120
_MAX_WORDS = 3  # Of a unit or a label, between an operand and the next sign.

_SIGNS = {
    "+": r"\+|\bplus\b|加上?",
    "-": r"[-−–](?![^\W\d])|\bminus\b|减去?",
    "*": r"[×*·]|\b(?:x|times|multiplied by)\b|(?<=%) of\b|乘以?",
    "/": r"÷|/(?![^\W\d])|\bdivided by\b|除以",
    "**": r"\^",
    "(": r"[(\[（]",
    ")": r"[)\]）]",
    "=": r"\s*+[=≈]|\bequals\b|等于",
    "": rf"{numerals.CURRENCY}|\bUS(?=\$)|%|\bpercent\b|\b(?:approximately|about)\b|[ \t~]",
    ";": r"\n[ \t]*+[-*] |[\n,;:!?|。，；：]|\.(?!\w)",
    "word": r"[^\W\d]++",
}
_BLANKS = re.compile(r"\s\s+")
_TOKEN = re.compile("|".join(f"({pattern})" for pattern in _SIGNS.values()))
_KINDS = list(_SIGNS)
# In "150 (FY 2019) - 120 (last year)" the brackets hold labels.
_LABEL = re.compile(r"(?<=[\w%] )\([^()\d=]{0,40}+(?:(?:19|20)\d\d[^()\d=]{0,40}+)?\)")
_OPERATIONS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}

Token = Figure | str


@dataclass(frozen=True)
class Side:
    """One side of an equation. It is `exact` if no word stands in it that may change its sense."""

    operands: Sequence[Figure]
    tree: ast.expr
    exact: bool
    bracketed: frozenset[int]  # Where the operands start that may be negative, as (1,234) is.

    @property
    def calculates(self) -> bool:
        """`2018-2019` and `Sales 2019 - Sales 2018` name periods, and calculate nothing."""
        amounts = (each for each in self.operands if not each.year and not each.is_count)
        dated = any(each.year for each in self.operands)
        return len(self.operands) > 1 and (not dated or any(e.written[0] != 100 for e in amounts))

    @cached_property
    def steps(self) -> list[list[float]]:
        """For each way to read the operands, the result of every operation, the last one last."""
        readings = {
            tuple(self._worth(each, *choices) for each in self.operands)
            for choices in product((False, True), repeat=4)
        }
        found = []
        for values in readings:
            results: list[float] = []
            with suppress(ArithmeticError, ValueError):
                results.append(_evaluate(self.tree, values, results))
                found.append(results)
        return found

    def _worth(self, figure: Figure, scale: bool, share: bool, minus: bool, other: bool) -> float:
        value = figure.written[-1 if other else 0] * (figure.scale if scale else 1)
        value /= 100 if share and figure.percent else 1
        return -value if minus and figure.start in self.bracketed else value


def equations(text: str, figures: Sequence[Figure]) -> Iterator[list[Side]]:
    """Each run of sides that are said to be equal. A lone expression is a run of one."""
    runs: list[list[list[Token]]] = [[[]]]
    for token in _tokens(text, figures):
        if token == ";":
            runs.append([[]])
        elif token == "=":
            runs[-1].append([])
        else:
            runs[-1][-1].append(token)
    for run in runs:
        sides = [side for tokens in run if (side := _side(text, tokens))]
        if any(side.calculates for side in sides):
            yield sides


def _tokens(text: str, figures: Sequence[Figure]) -> Iterator[Token]:
    """Figures and signs, with `;` wherever one expression cannot go on into the next."""
    complete, words = False, 0
    for token in _all_tokens(text, figures):
        words = words + 1 if token == "word" else 0
        opens = token == "(" or isinstance(token, Figure)
        if (opens and complete) or words > _MAX_WORDS:
            yield ";"
            complete = False
        yield token
        if token != "word":
            complete = token == ")" or isinstance(token, Figure)


def _all_tokens(text: str, figures: Sequence[Figure]) -> Iterator[Token]:
    text = _LABEL.sub(lambda label: " " * len(label[0]), text)
    at = 0
    for figure in figures:
        if figure.start >= at and text[figure.start] != " ":
            yield from _signs(text, at, figure.start)
            yield figure if figure.written else ";"
            at = figure.end
    yield from _signs(text, at, len(text))


def _signs(text: str, start: int, end: int) -> Iterator[str]:
    # Squeezed, a run of blanks cannot make the search for an equals sign quadratic.
    gap = _BLANKS.sub(lambda run: "\n" if "\n" in run[0] else " ", text[start:end])
    return filter(None, (_KINDS[(sign.lastindex or 0) - 1] for sign in _TOKEN.finditer(gap)))


def _side(text: str, tokens: list[Token]) -> Side | None:
    operands = [token for token in tokens if isinstance(token, Figure)]
    if not operands or len(tokens) > _MAX_TOKENS:
        return None
    places = iter(range(len(operands)))
    source = " ".join(t if isinstance(t, str) else str(next(places)) for t in tokens if t != "word")
    # An aside opens or closes a bracket that is no part of the sum.
    unclosed = source.count("(") - source.count(")")
    try:
        tree = ast.parse("(" * -unclosed + source + ")" * unclosed, mode="eval").body
    except SyntaxError:
        return None
    first = tokens.index(operands[0])
    exact = "word" not in tokens[first:] and not ("word" in tokens and "-" in tokens[:first])
    bracketed = frozenset(
        each.start
        for each in operands
        if text.startswith(")", each.end) and "(" in text[max(each.start - 2, 0) : each.start]
    )
    return Side(operands, tree, exact, bracketed)


def _evaluate(node: ast.expr, values: Sequence[float], results: list[float]) -> float:
    """The tree's constants are places in `values`."""
    match node:
        case ast.Constant(value=int(place)):
            return values[place]
        case ast.UnaryOp(op=sign, operand=operand):
            return _evaluate(operand, values, results) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left=left, op=sign, right=right):
            pair = _evaluate(left, values, results), _evaluate(right, values, results)
            results.append(_OPERATIONS[type(sign)](*pair))
            return results[-1]
    raise ValueError("not arithmetic")
