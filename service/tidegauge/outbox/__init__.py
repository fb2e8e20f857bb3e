"""Messages to other systems, delivered at least once."""
