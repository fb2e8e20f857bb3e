"""A long list of words as a pattern that is quick to rule out."""

from collections import defaultdict
from collections.abc import Iterable


def any_of(patterns: Iterable[str]) -> str:
    """Each must open with a plain character. Of those that open alike, the earlier is tried first.

    `re` tries alternatives one by one, so these are grouped by their first character.
    """
    endings = defaultdict(list)
    for pattern in patterns:
        endings[pattern[0]].append(pattern[1:])
    groups = "|".join(f"{initial}(?:{'|'.join(rest)})" for initial, rest in endings.items())
    return f"(?=[{''.join(endings)}])(?:{groups})"
