"""The release gate. It reads suites, traffic and people's labels, and can import no judge."""
