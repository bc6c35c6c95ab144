"""Exported figures and the HTML report."""
