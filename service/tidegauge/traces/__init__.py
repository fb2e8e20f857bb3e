"""The trace and its assessment, and reading one from what an app sends. There is no SQL here."""
