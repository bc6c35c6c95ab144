"""Covers in real photos: finding one, and taking its part out of every face."""
