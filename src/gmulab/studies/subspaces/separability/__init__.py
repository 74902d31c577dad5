"""The separability paper's theory: Figure 1, the lemmas and the illustrations. None of it needs data or training."""
