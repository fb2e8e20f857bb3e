"""Per-layer failure rates for LLM applications. `Client` is the public Python surface."""

from tidegauge.client import Client

__all__ = ["Client"]
__version__ = "0.1.0"
