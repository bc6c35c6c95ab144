"""Background work: `LatestWorker` for what a drag must show at once, and `Jobs` for all that may take long.

A view that shows one background value at a time asks for it through a `LatestJob`.

Work runs on other threads, so it gets immutable values and touches no widget and no store. Its results, and
every signal here, arrive on the window's thread. Only `post` may be called from another thread.
"""

import logging
import math
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from outlierviz.core.errors import Cancelled, MethodError, UserError
from outlierviz.core.threads import task

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Problem:
    message: str
    details: str = ""
    """The traceback. It is empty for a mistake that the message fully explains."""

    @classmethod
    def of(cls, error: Exception) -> "Problem":
        """Describe an exception, and log it unless it is the user's own mistake."""
        if isinstance(error, UserError):
            return cls(str(error), error.details if isinstance(error, MethodError) else "")
        message = f"Something went wrong ({type(error).__name__}: {error})."
        _log.error(message, exc_info=error)
        return cls(message, "".join(traceback.format_exception(error)))


GRACE = 0.025
"""Seconds for which work may hold up more urgent work. It is enough for a ranking at AR's size."""

GRACE_INTERVAL = 0.06
"""Seconds between two requests that may finish although a newer one waits. The frames between are quick."""

_REPORT_INTERVAL = 0.05
"""Seconds between two redraws of a progress bar, which is as fast as the eye follows a count."""


@dataclass(frozen=True)
class Rest:
    """A request yields this once its main work is done. It goes on only if no newer one comes by then."""

    until: float


@dataclass(eq=False)
class Job:
    title: str
    """What it is doing now."""
    quiet: bool = False
    """Whether the status bar leaves it out. Work that reports progress is long, and ceases to be quiet."""
    essential: bool = False
    """Whether closing the window waits for it."""
    cancelled: bool = False
    done: int = 0
    total: int = 0
    started: float = field(default_factory=time.monotonic)
    """When its present stage began."""

    def cancel(self) -> None:
        self.cancelled = True

    @property
    def seconds_left(self) -> float | None:
        """An estimate for the present stage. None in its first half second, when that would jump about."""
        spent = time.monotonic() - self.started
        if not self.done or spent < 0.5:
            return None
        return spent * (self.total - self.done) / self.done

    def advance(self, title: str, done: int, total: int) -> None:
        if title != self.title or done == 1:
            self.started = time.monotonic()
        self.title, self.done, self.total = title, done, total
        self.quiet = False


class _Messenger(QObject):
    progressed = Signal()
    """Work has begun, advanced or ended."""
    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._closed = False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def post(self, action: Callable[[], object]) -> None:
        """From any thread, have something done on the window's."""
        if not self._closed:
            self._posted.emit(action)

    def _call(self, action: Callable[[], object]) -> None:
        if not self._closed:
            action()

    def _reporter(self, job: Job, *, delay: float = 0) -> Callable[[str, int, int], None]:
        """What receives a job's progress. The window first hears of it after `delay` seconds."""
        next_report = time.monotonic() + delay

        def report(title: str, done: int, total: int) -> None:
            nonlocal next_report
            job.advance(title, done, total)
            if time.monotonic() >= next_report:
                next_report = time.monotonic() + _REPORT_INTERVAL
                self.post(self.progressed.emit)

        return report


class LatestWorker(_Messenger):
    """Runs the newest request, a generator whose every yield is shown.

    When a newer request waits, the running one stops as soon as it has shown something, or has had its
    `GRACE`. Once in every `GRACE_INTERVAL` a request may use all of its grace, so that the ranking moves
    during a drag too.
    """

    produced = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.job: Job | None = None
        self.resting = threading.Event()
        self.resting.set()
        self._waiting: Callable[[], Iterator[Any]] | None = None
        self._undelivered: list[Any] = []
        self._next_grace = 0.0
        self._wake = threading.Condition()
        self.thread_ = threading.Thread(target=self._serve, name="outlierviz-lane", daemon=True)
        self.thread_.start()

    @property
    def idle(self) -> bool:
        return self.resting.is_set() and not self._undelivered

    def submit(self, steps: Callable[[], Iterator[Any]]) -> None:
        with self._wake:
            self._waiting = steps
            self.resting.clear()
            self._wake.notify()

    def close(self) -> None:
        with self._wake:
            self._closed = True
            self._wake.notify()

    def _serve(self) -> None:
        while True:
            with self._wake:
                if self._waiting is None or self._closed:
                    self.job = None
                    self.resting.set()
                self._wake.wait_for(lambda: self._waiting or self._closed)
                steps, self._waiting = self._waiting, None
            if self._closed or steps is None:
                return
            self._run(steps)

    def _run(self, steps: Callable[[], Iterator[Any]]) -> None:
        self.job = job = Job("Comparing", quiet=True)
        may_finish = time.monotonic() >= self._next_grace
        deadline = time.monotonic() + GRACE
        painted = threading.Event()  # Clear from a yield until the window has painted that very result.
        painted.set()

        def stop() -> bool:
            nonlocal deadline
            if not painted.is_set():  # The window paints before the request takes the cores again.
                began = time.monotonic()
                painted.wait(GRACE)
                painted.set()
                deadline += time.monotonic() - began
            superseded = self._waiting is not None
            return self._closed or (superseded and time.monotonic() > deadline)

        # Most requests take a frame or two, and a progress bar for each would flicker.
        report = self._reporter(job, delay=3 * _REPORT_INTERVAL)
        with suppress(Cancelled), task(stop=stop, report=report):
            for result in steps():
                if isinstance(result, Rest):
                    if self._is_superseded_by(result.until):
                        break
                    continue
                with self._wake:
                    self._undelivered = [result]
                painted = threading.Event()
                self.post(partial(self._deliver, painted))
                if not may_finish:
                    deadline = 0
        if may_finish:
            self._next_grace = time.monotonic() + GRACE_INTERVAL
        if not job.quiet:
            job.quiet = True
            self.post(self.progressed.emit)

    def _is_superseded_by(self, moment: float) -> bool:
        with self._wake:
            return bool(self._wake.wait_for(lambda: self._waiting or self._closed, moment - time.monotonic()))

    def _deliver(self, painted: threading.Event) -> None:
        """Show only the newest result, if several have arrived since the window last had time."""
        with self._wake:
            results, self._undelivered = self._undelivered, []
        for result in results:
            self.produced.emit(result)
        QTimer.singleShot(0, painted.set)


class Jobs(_Messenger):
    """Long work, each piece on a thread of its own. It pauses while the interactive worker is busy."""

    failed = Signal(object)
    """A job has failed, and has no handler for that. It carries a `Problem`."""

    def __init__(self, worker: LatestWorker, parent: QObject) -> None:
        super().__init__(parent)
        self._worker = worker
        self.running: dict[Job, threading.Thread] = {}

    def start(
        self,
        title: str,
        work: Callable[[], Any],
        done: Callable[[Any], object] | None = None,
        *,
        failed: Callable[[str], object] | None = None,
        ended: Callable[[], object] | None = None,
        quiet: bool = False,
        essential: bool = False,
    ) -> Job:
        """Run `work`, then `done` with its result or `failed` with a message, unless it was cancelled.

        `ended` is called last in any case. Work that saves something is `essential`.
        """
        job = Job(title, quiet=quiet, essential=essential, cancelled=self._closed)
        if self._closed:  # A window that has closed still gets events, such as being activated.
            return job

        def stop() -> bool:
            self._worker.resting.wait(GRACE)
            return job.cancelled

        def finish(deliver: Callable[[], object] | None) -> None:
            self.running.pop(job).join()
            if deliver and not job.cancelled:
                deliver()
            if ended:
                ended()
            self.progressed.emit()

        def run() -> None:
            deliver: Callable[[], object] | None = None
            try:
                with task(stop=stop, report=self._reporter(job)):
                    value = work()
                if done:
                    deliver = partial(done, value)
            except Cancelled:
                pass
            except Exception as error:
                problem = Problem.of(error)
                deliver = partial(failed, problem.message) if failed else partial(self.failed.emit, problem)
            self.post(partial(finish, deliver))

        self.running[job] = threading.Thread(target=run, name="outlierviz-job", daemon=True)
        self.running[job].start()
        self.progressed.emit()
        return job

    def close(self) -> None:
        self._closed = True
        for job in self.running:
            if not job.essential:
                job.cancel()
        for job, thread in self.running.items():
            if job.essential:
                thread.join()


class LatestJob:
    """One value that is worked out in the background. Asking for it again cancels the earlier request."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._job: Job | None = None

    @property
    def running(self) -> bool:
        return self._job in self._jobs.running

    def start(
        self,
        title: str,
        work: Callable[[], Any],
        done: Callable[[Any], object] | None = None,
        *,
        failed: Callable[[str], object] | None = None,
        ended: Callable[[], object] | None = None,
        stopped: Callable[[], object] | None = None,
        quiet: bool = False,
    ) -> None:
        """As `Jobs.start`, but nothing more is heard of a request that has been replaced or cancelled here.

        `stopped` is called if the user stops the job in the status bar.
        """
        self.cancel()

        def finish() -> None:
            if self._job is not job:
                return
            self._job = None
            if stopped and job.cancelled:
                stopped()
            if ended:
                ended()

        self._job = job = self._jobs.start(title, work, done, failed=failed, ended=finish, quiet=quiet)

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None


def progress_text(job: Job) -> str:
    if not job.total:
        return f"{job.title}…"
    count = f"{job.title}: {job.done:,} of {job.total:,}"
    seconds = job.seconds_left
    if seconds is None:
        return count
    if seconds > 90:
        return f"{count}, {seconds / 60:.0f} min left"
    return f"{count}, {math.ceil(seconds)} s left"
