"""Numbers that come with no scale. Alone a 1 means satisfied; beside a 5 it may be one star."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from tidegauge.config.scores import ScoreSettings
from tidegauge.feedback.model import fields_of, read_value
from tidegauge.files.records import Record


def bare_number(record: Record, scores: Mapping[str, ScoreSettings]) -> float | None:
    given = fields_of(record.value, scores) if isinstance(record.value, dict) else {}
    with suppress(ValueError):
        value = read_value(given.get("value"))
        if "scale" not in given and isinstance(value, int | float) and not isinstance(value, bool):
            return value
    return None


def on_scale(
    record: Record, scale: tuple[float, float], scores: Mapping[str, ScoreSettings]
) -> Record:
    if not isinstance(record.value, dict) or bare_number(record, scores) is None:
        return record
    return record._replace(value=record.value | {"scale": list(scale)})


def unknown_scale(records: Iterable[Record], scores: Mapping[str, ScoreSettings]) -> Record | None:
    """The first record that shows the numbers to be on some other scale than 0 and 1.

    A stray number among words such as `up` puts nothing else in doubt, and is only a bad item.
    """
    stray, has_bits, has_others = None, False, False
    for record in records:
        number = bare_number(record, scores)
        has_bits |= number in (0, 1)
        has_others |= number is None
        if number not in (None, 0, 1):
            stray = stray or record
    return stray if has_bits or not has_others else None
