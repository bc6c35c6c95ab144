"""Why a batch fails: suspect labels, what the failures share, and what would help. Start at `diagnosis`."""
