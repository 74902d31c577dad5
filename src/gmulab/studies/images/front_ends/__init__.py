"""What makes a first layer robust: the GMU and the control beside other filters, dithers and augmentations."""
