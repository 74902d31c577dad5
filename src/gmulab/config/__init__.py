"""The files in config/, read and validated for one scale."""
