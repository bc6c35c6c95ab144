"""Aligning, normalising, degrading and finding eyes: arrays in, arrays out."""
