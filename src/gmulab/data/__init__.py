"""Sources of data. Each returns a `gmulab.data.dataset.Dataset`."""
