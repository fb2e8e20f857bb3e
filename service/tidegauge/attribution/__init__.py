"""Trace in, assessment out: the outcome, each layer's status, and the earliest failure. Pure."""
