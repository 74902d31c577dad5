"""Defaults that tables and image folders share. Planning imports this module, so it imports nothing itself."""

MAX_SIZE_MB = 1024.0
TEST_SHARE = 0.2
# The seed of the split in Kadra et al. (2021), which the GMU paper follows.
KADRA_SEED = 11
