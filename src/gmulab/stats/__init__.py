"""Statistics, as pure functions of arrays."""

from gmulab.stats.paired import paired_test

__all__ = ["paired_test"]
