"""Turns an error on the window's thread into a message, so that the user can still save their work.

An error in a Python override of a Qt method would end the process, in two ways. Python 3.11 makes the
exception's object only once something catches it, and PySide6 takes for granted that there is one. And a
traceback keeps the handler's `QPainter` alive after Qt has destroyed what it paints on. So every override is
wrapped, pyqtgraph's as well as ours.
"""

import inspect
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any

from PySide6.QtCore import QEvent
from shiboken6 import Shiboken

from outlierviz.gui.model.session import Session
from outlierviz.gui.model.workers import Problem

_AFTERMATH = 1.0
"""Seconds after an error in which others are taken for its repeats, as showing it may draw a widget again."""


def _guarded(override: Callable[..., Any]) -> Callable[..., Any]:
    code = override.__code__
    # A signal gives a slot as many arguments as the slot takes, and the wrapper takes any number.
    most = None if code.co_flags & inspect.CO_VARARGS else code.co_argcount

    @wraps(override)
    def guarded(*arguments: Any, **keywords: Any) -> Any:
        try:
            return override(*arguments[:most], **keywords)
        except Exception as error:
            traceback.clear_frames(error.__traceback__)
            event = arguments[-1]
            if not isinstance(event, QEvent):
                raise  # The caller needs a result, and may be Python.
            event.ignore()  # So a window that fails to ask about unsaved work stays open.
            sys.excepthook(type(error), error, error.__traceback__)
            return False

    return guarded


def _guard_class(subclass: type) -> None:
    qt_classes = [each for each in subclass.__mro__ if each.__module__.startswith("PySide6.")]
    for owner in set(subclass.__mro__).difference(qt_classes):  # An override may come from a mixin.
        for name, value in list(vars(owner).items()):
            if not inspect.isfunction(value) or name.startswith("_") or value.__globals__ is globals():
                continue
            if any(name in vars(each) for each in qt_classes):
                setattr(owner, name, _guarded(value))


@cache
def guard_overrides() -> None:
    """Wrap the overrides of all subclasses of Qt's classes, both those that exist and those to come."""
    base: Any = Shiboken.Object
    base.__init_subclass__ = classmethod(_guard_class)
    classes = [base]
    while classes:
        subclass = classes.pop()
        _guard_class(subclass)
        classes += type.__subclasses__(subclass)


@contextmanager
def reporting_errors(session: Session) -> Iterator[None]:
    """Within the block, an error that nothing has caught is shown like that of a background job."""
    previous, quiet_until = sys.excepthook, 0.0

    def report(kind: type[BaseException], error: BaseException, trace: Any) -> None:
        nonlocal quiet_until
        if not isinstance(error, Exception):
            previous(kind, error, trace)
        elif time.monotonic() >= quiet_until:
            quiet_until = time.monotonic() + _AFTERMATH
            problem = Problem.of(error)
            # Qt may be in the middle of a layout or a painting.
            session.jobs.post(lambda: session.jobs.failed.emit(problem))

    sys.excepthook = report
    try:
        yield
    finally:
        sys.excepthook = previous
