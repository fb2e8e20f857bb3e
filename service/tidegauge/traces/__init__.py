"""The trace, its assessment, and the tables that hold both: entries, fragments and rollups."""
