"""The pipeline's stored runs, for use outside it."""

from gmulab.runs.network import load_network

__all__ = ["load_network"]
