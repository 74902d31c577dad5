"""gmulab's own first layer against the convolution and the GMU, alone and with AugMix."""
