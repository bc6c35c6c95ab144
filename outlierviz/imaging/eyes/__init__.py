"""Find faces and their pupils in an image, offline. See docs/methods.md."""

from outlierviz.imaging.eyes.finder import DetectedFace, find_faces

__all__ = ["VERSION", "DetectedFace", "find_faces"]

# Part of the cache key of every guess: change it with anything that changes a result.
VERSION = "5"
