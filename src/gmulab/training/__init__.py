"""The one training loop, and the tasks that train and evaluate with it."""
