"""GMUs beyond the first layer, and in attention, as the GMU paper's Appendix D proposes."""
