"""Messages to other systems, delivered at least once unless they are refused."""
