"""Alignment by a 3-D face mesh, which brings turned heads to one view. See docs/methods.md."""
