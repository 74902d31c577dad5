"""The choices behind the leaderboard, made on held-out training images and on corruptions that it does not score."""
