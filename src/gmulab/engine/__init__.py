"""Tasks, their digests and stored results, and the jobs that run them. It knows no study, and plans without torch."""
