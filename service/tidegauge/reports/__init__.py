"""What the edges show, put together from every frame: readings, traces, and the report."""
