"""What tables and image folders share. Planning reads this module, so it imports nothing."""

MAX_SIZE_MB = 1024.0
TEST_SHARE = 0.2
# The seed of the split in Kadra et al. (2021), which the GMU paper follows.
KADRA_SEED = 11
