"""Degrading a test image: the kinds of degradation, drawn covers and painting."""
