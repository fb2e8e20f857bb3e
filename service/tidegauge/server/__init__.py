"""What only a running service has: its routes, pages, gauges and jobs."""
