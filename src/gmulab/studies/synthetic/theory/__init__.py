"""The GMU paper's theory, simulated: Figure 3, and Propositions 1 and 2."""
