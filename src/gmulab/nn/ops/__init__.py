"""The arithmetic of the layers, with its autograd functions."""
