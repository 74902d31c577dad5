"""Putting one of our layers into someone else's network."""
