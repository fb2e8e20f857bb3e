"""What a sign's rule returns for a request that its rate counts. For any other, it returns None."""

from msgspec import Struct


class Sighting(Struct, frozen=True):
    is_shown: bool
    evidence: str = ""
    step: int | None = None


NOT_SHOWN = Sighting(False)
