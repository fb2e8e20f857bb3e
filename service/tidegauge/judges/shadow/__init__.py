"""The judge frame. Whatever a model scored is here, and never pages or gates."""
