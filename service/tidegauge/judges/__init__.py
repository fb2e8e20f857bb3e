"""All that asks a model: judges, their scoring of live traffic, and induced metrics.

Nothing that gates a release or raises an alert may import it.
"""
