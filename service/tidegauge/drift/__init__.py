"""Telling a real change in a rate from noise: a banded, segment-adjusted CUSUM."""
