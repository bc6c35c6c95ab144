"""How often a method is right: runs, their metrics, sweeps and the papers' experiments."""
