"""What GMU networks cost: the inference times and parameter counts of the GMU paper's Tables 14 to 16."""
