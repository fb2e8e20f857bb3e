"""Stored suites: their cases, and which revision of them each run met."""
