"""The recognition methods, all behind the interface in `base`."""
