description: The full reproduction of both papers.
seeds: 5
