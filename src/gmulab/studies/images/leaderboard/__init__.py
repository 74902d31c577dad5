"""Users' own first layers against ours, with a verdict against each."""
