"""The studies of the separability paper, and the bridge between the two papers."""
