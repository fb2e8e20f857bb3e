"""The stored traces: what was sent, a row for each, and the rollups that rates are read from."""
