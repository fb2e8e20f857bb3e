"""The database: transactions, group commit and migrations. Each concept owns its own tables."""
