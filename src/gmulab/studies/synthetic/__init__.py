"""The studies of the GMU paper's synthetic tasks and theory."""
