"""The studies of first layers on images."""
