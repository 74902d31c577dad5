"""Linear probes on real images and on their MCR² features: the separability paper's Figure 8."""
