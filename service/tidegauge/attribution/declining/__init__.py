"""Whether a reply answered, abstained or refused, from its text alone."""

from tidegauge.attribution.declining.reading import read_reply

__all__ = ["read_reply"]
