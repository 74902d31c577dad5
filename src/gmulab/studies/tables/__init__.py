"""The studies of networks on tables."""
