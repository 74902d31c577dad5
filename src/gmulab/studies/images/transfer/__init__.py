"""Networks trained on one dataset and tested unchanged on another: the GMU paper's Table 2."""
