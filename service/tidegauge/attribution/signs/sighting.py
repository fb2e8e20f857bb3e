"""What a sign's rule returns for a request that its rate counts. For any other, it returns None."""

from typing import NamedTuple


class Sighting(NamedTuple):
    is_shown: bool
    evidence: str = ""
    step: int | None = None


NOT_SHOWN = Sighting(False)
