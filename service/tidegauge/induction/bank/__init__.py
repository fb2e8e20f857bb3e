"""The metrics that need no generating."""
