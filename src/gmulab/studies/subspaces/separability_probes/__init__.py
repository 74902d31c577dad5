"""Linear probes on unions of subspaces: the separability paper's Figures 5, 6 and 7."""
