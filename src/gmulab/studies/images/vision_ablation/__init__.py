"""Where the robustness comes from: the first layer's unit, crossed with normalisation and dither, and the order."""
