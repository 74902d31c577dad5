"""GMU networks against their baselines and controls on clean and corrupted images: the GMU paper's Tables 4 to 8."""
