"""Everything that users call, each beside a peer or a floor: `python -m benchmarks.interfaces`."""
