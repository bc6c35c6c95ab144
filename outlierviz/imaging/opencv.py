"""OpenCV inside our own threads."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2

from outlierviz.core.threads import SharedSetting


@contextmanager
def _one_thread() -> Iterator[None]:
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(before)


serial_opencv = SharedSetting(_one_thread)
"""Keeps OpenCV on the calling thread: its own threads fight ours, and their number changes its rounding."""
