"""Learning a metric from labels, after AutoMetrics: generate, retrieve, regress, report."""
