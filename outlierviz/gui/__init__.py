"""The window: one state, background work, thin views."""

import sys

# PySide6's import hook makes pydantic's lazy imports circular, if pydantic was only partly loaded before it.
if "pydantic" in sys.modules:
    import pydantic.fields  # noqa: F401

import os

os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"  # Before pyqtgraph loads, in case PyQt is installed too.
