"""Per-layer failure rates for LLM applications. `Client` is the public Python surface."""

__version__ = "0.1.0"
