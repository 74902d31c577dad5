"""From validated settings to tasks, their digests and their jobs. Nothing here imports torch, numpy or pandas."""
