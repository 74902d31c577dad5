description: The full reproduction of both papers.
seeds: 5
pack_seconds: 3600
