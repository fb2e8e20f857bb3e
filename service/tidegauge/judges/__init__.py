"""Models as judges: what they are asked, how they are read, and how far they agree with people."""
