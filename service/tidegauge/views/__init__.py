"""What readers are shown, put together from every frame: readings, traces, and the report."""
