"""Reproduce the GMU and separability papers, then use what holds up. docs/api.md lists what is public."""
