"""GMU networks against tuned rivals on tables, with repeated splits and an equal budget for every model."""
