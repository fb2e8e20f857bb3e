"""Background work. APScheduler only ticks; what is due, and who runs it, is in the database."""
