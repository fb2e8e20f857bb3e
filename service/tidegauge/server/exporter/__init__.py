"""The Prometheus gauges. They describe the database, so every replica reports the same."""
