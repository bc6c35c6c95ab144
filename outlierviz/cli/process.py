"""What is set up when the program owns its process: signals, standard output and the interpreter."""

import atexit
import errno
import gc
import io
import signal
import sys
from typing import Any, BinaryIO

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _DeferredErrors(io.RawIOBase):
    """A stream that notes a failed write and carries on, so that the command can still save its files."""

    def __init__(self, target: BinaryIO | None) -> None:
        self._target = target
        self.error: OSError | None = None

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        try:
            if self._target is None and len(data):
                raise OSError(errno.EBADF, "it is closed")
            if self._target and not self.error:
                return self._target.write(data) or 0
        except OSError as error:
            self.error = error
        return len(data)


class Process:
    """Notes the two events that a library might hide or disguise: a signal to stop, and lost output."""

    def __init__(self) -> None:
        self.stop_signal = 0
        self._output: _DeferredErrors | None = None

    def take_over(self) -> None:
        """Turn each signal to stop into KeyboardInterrupt, so that drafts are removed on the way out."""
        for number in STOP_SIGNALS:
            if signal.getsignal(number) is not signal.SIG_IGN:  # As it is under nohup.
                signal.signal(number, self._on_signal)
        sys.unraisablehook = self._on_unraisable
        if sys.stdout is None or not sys.stdout.isatty():
            file = None if sys.stdout is None else io.FileIO(sys.stdout.fileno(), "w", closefd=False)
            self._output = _DeferredErrors(file)
            sys.stdout = io.TextIOWrapper(io.BufferedWriter(self._output), "utf-8", line_buffering=True)
        sys.setswitchinterval(0.0005)  # Else a thread in plain Python makes the kernels' threads wait.
        # The libraries' objects live to the end, so searching them for garbage only takes time.
        gc.set_threshold(50_000, 20)
        atexit.register(gc.freeze)

    def output_error(self) -> OSError | None:
        """Why some of the standard output was lost, if any was."""
        if self._output is None:
            return None
        sys.stdout.flush()
        return self._output.error

    def _on_signal(self, number: int, frame: object) -> None:
        self.stop_signal = number
        raise KeyboardInterrupt

    def _on_unraisable(self, event: Any) -> None:
        """An interrupt inside a callback from C is lost. The work then stops at its next checkpoint."""
        if not self.stop_signal:
            sys.__unraisablehook__(event)


def release_signals() -> None:
    """Let a signal to stop end the process at once."""
    for number in STOP_SIGNALS:
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
