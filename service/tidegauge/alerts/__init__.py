"""Alerts: one for each incident, from the traffic frame alone."""
