"""A pattern as it is stored: a letter for the outcome, for each status, and so on.

Places may be added, and letters never change. So the code of an earlier release is shorter than
ours, and that of a later one longer.
"""

from collections.abc import Iterator, Mapping
from functools import cache

from tidegauge.traces.assessment import LAYERS, Pattern, Statuses
from tidegauge.vocabulary import Layer, Outcome, Sign, Status

_OUTCOME_AT = 0
_STATUS_AT = {layer: at for at, layer in enumerate(LAYERS, 1)}
_FIRST_FAILURE_AT = 7
_EMPTY_AT = 8
_SIGN_AT = {Sign.OFF_TOPIC: 9, Sign.UNGROUNDED: 10, Sign.LOOPING: 11, Sign.ASKED_AGAIN: 12}

_OUTCOMES = dict(zip("abreu", Outcome, strict=True))
_STATUSES = dict(zip("pfuno", Status, strict=True))
_LAYERS = dict(zip("srcgte-", (*Layer, None), strict=True))
_EMPTY = {"y": True, "n": False, "-": None}
_NOT_SOUGHT, _NOT_SHOWN, _SHOWN, _SOLE_DOUBT = "-", "n", "y", "o"


@cache
def encode(pattern: Pattern) -> str:
    return "".join(
        [
            _letter(_OUTCOMES, pattern.outcome),
            *(_letter(_STATUSES, pattern.status(layer)) for layer in _STATUS_AT),
            _letter(_LAYERS, pattern.first_failure),
            _letter(_EMPTY, pattern.empty_retrieval),
            *(_sign_letter(pattern, sign) for sign in _SIGN_AT),
        ]
    )


@cache
def decode(code: str) -> Pattern:
    if not code:  # The trace has not been assessed.
        return Pattern()

    def signs(*letters: str) -> frozenset[Sign]:
        return frozenset(sign for sign, at in _SIGN_AT.items() if code[at : at + 1] in letters)

    return Pattern(
        outcome=_OUTCOMES[code[_OUTCOME_AT]],
        statuses=Statuses.of({layer: _STATUSES[code[at]] for layer, at in _STATUS_AT.items()}),
        first_failure=_LAYERS[code[_FIRST_FAILURE_AT]],
        empty_retrieval=_EMPTY[code[_EMPTY_AT]],
        sought=signs(_NOT_SHOWN, _SHOWN, _SOLE_DOUBT),
        signs=signs(_SHOWN, _SOLE_DOUBT),
        sole_doubts=signs(_SOLE_DOUBT),
    )


def having(
    *,
    outcome: Outcome | None,
    first_failure: Layer | None,
    layer: Layer | None,
    status: Status,
    empty_retrieval: bool | None,
    sign: Sign | None,
) -> Iterator[tuple[int, list[str]]]:
    """For each property that is given, its place in a code and the letters that may stand there."""
    if outcome:
        yield _OUTCOME_AT, [_letter(_OUTCOMES, outcome)]
    if layer:
        yield _STATUS_AT[layer], [_letter(_STATUSES, status)]
    if first_failure:
        yield _FIRST_FAILURE_AT, [_letter(_LAYERS, first_failure)]
    if empty_retrieval is not None:
        yield _EMPTY_AT, [_letter(_EMPTY, empty_retrieval)]
    if sign:
        yield _SIGN_AT[sign], [_SHOWN, _SOLE_DOUBT]


def _letter(values: Mapping[str, object], value: object) -> str:
    return next(letter for letter, each in values.items() if each is value)


def _sign_letter(pattern: Pattern, sign: Sign) -> str:
    if sign in pattern.signs:
        return _SOLE_DOUBT if sign in pattern.sole_doubts else _SHOWN
    return _NOT_SHOWN if sign in pattern.sought else _NOT_SOUGHT
