"""Voluntary ratings, and models' scores that senders pass on. Either may precede its trace."""
