description: Real datasets on a machine with no GPU. Training is shorter than in the papers, and some networks are smaller.
seeds: 3
pack_seconds: 600
