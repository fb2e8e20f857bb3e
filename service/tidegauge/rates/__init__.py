"""Rates with their frames. One function computes each, for the API, gauges, pages and gates."""
