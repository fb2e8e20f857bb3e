"""The write path: wire format, then trace, then assessment, then one transaction."""
