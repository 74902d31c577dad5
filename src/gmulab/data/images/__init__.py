"""Readers and generators of images."""
