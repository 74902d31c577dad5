"""What the workflow in a folder from the first release's `gmulab init` imports, so that it can say how to upgrade."""
