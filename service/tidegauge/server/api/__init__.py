"""The HTTP API. A route parses, calls one function and renders."""
