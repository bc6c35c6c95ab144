"""Protocols, runs, metrics and sweeps."""
