"""Planned samples that people revisit: the one way to count the failures that leave no mark."""
