"""`gmulab play`: trained networks and the separability result, to try by hand in a browser."""
