"""`gmulab compare`: read a user's data, run the study "compare" on it, and report."""
