"""Putting one of our layers into a network of someone else."""
