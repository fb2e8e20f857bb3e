"""Calling an app with the cases of a suite. Only the command does this, never the service."""
