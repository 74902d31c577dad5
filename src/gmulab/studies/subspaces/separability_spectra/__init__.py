"""Are the classes of real images of low rank? The separability paper's Figure 2."""
