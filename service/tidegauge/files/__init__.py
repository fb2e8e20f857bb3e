"""The one place that reads what people save and type: JSON records, tables, numbers and times."""
