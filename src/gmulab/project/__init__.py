"""A project folder, which `gmulab init` lays out and upgrades."""
