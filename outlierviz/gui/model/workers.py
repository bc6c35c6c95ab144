"""Background work of two kinds: interactive requests, of which the newest wins, and cancellable jobs.

Work runs on other threads, so it gets immutable values and touches no widget and no store. Its results, and
every signal here, arrive on the window's thread. Only `post` may be called from another thread.
"""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from outlierviz.core.errors import Cancelled
from outlierviz.core.threads import task
from outlierviz.gui.model.error_message import Problem

GRACE = 0.025
"""Seconds for which a superseded request may go on, so that quick ones finish even during a drag."""

PATIENCE = 0.06
"""A superseded request that has shown something goes on only if none has finished for this many seconds."""

_REPORTS = 0.05  # Seconds between reports of progress.


def error_message(error: Exception) -> str:
    """The message alone, for a place that has no room to offer the details."""
    return Problem.of(error).message


@dataclass(frozen=True)
class Rest:
    """A request yields this once its main work is done. It goes on only if no newer one comes by then."""

    until: float


@dataclass(eq=False)
class Job:
    title: str
    """What it is doing now."""
    done: int = 0
    total: int = 0
    started: float = field(default_factory=time.monotonic)
    """When its present stage began."""
    essential: bool = False
    """Whether closing the window waits for it."""
    cancelled: bool = False
    _reported: float = 0.0

    def cancel(self) -> None:
        self.cancelled = True

    @property
    def seconds_left(self) -> float | None:
        """An estimate for the present stage, or None if it is too early for one."""
        spent = time.monotonic() - self.started
        return spent * (self.total - self.done) / self.done if self.done and spent > 0.5 else None

    def advance(self, title: str, done: int, total: int) -> bool:
        """Take note of progress, and say whether it is time to show it."""
        now = time.monotonic()
        if title != self.title or done == 1:
            self.started = now
        self.title, self.done, self.total = title, done, total
        due = now - self._reported > _REPORTS
        self._reported = now if due else self._reported
        return due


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

    def _reporter(self, job: Job) -> Callable[[str, int, int], None]:
        def report(title: str, done: int, total: int) -> None:
            if job.advance(title, done, total):
                self.post(self.progressed.emit)

        return report


class LatestWorker(_Messenger):
    """Runs the newest request, a generator whose every yield is shown."""

    produced = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.job: Job | None = None
        self.resting = threading.Event()
        self.resting.set()
        self._waiting: Callable[[], Iterator[Any]] | None = None
        self._undelivered: list[Any] = []
        self._due = 0.0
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
        self.job = job = Job("", _reported=time.monotonic() + 2 * _REPORTS)
        deadline = time.monotonic() + GRACE
        overdue = time.monotonic() > self._due
        painted = threading.Event()  # Clear from a yield until the window has painted that very result.
        painted.set()

        def stop() -> bool:
            """A request that has shown something lets the window paint it before it takes the cores again."""
            nonlocal deadline
            if not painted.is_set():
                began = time.monotonic()
                painted.wait(GRACE)
                painted.set()
                deadline += time.monotonic() - began
            return self._closed or (self._waiting is not None and time.monotonic() > deadline)

        try:
            with task(stop=stop, report=self._reporter(job)):
                for result in steps():
                    if isinstance(result, Rest):
                        if self._is_superseded_by(result.until):
                            break
                        continue
                    with self._wake:
                        self._undelivered[:] = [result]
                    painted = threading.Event()
                    self.post(partial(self._deliver, painted))
                    deadline = deadline if overdue else 0
            self._due = time.monotonic() + PATIENCE
        except Cancelled:
            if overdue:  # The grace was not enough, so it would only hold up the next frames too.
                self._due = time.monotonic() + 10 * PATIENCE
        if job.title:
            job.title = ""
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
        essential: bool = False,
    ) -> Job:
        """Run `work`, then `done` with its result or `failed` with a message, unless it was cancelled.

        `ended` is called last in any case. Work that saves something is `essential`.
        """
        job = Job(title, essential=essential, cancelled=self._closed)
        if self._closed:  # A window that has closed still gets events, such as being activated.
            return job

        def stop() -> bool:
            self._worker.resting.wait(GRACE)
            return job.cancelled

        def finish(handler: Callable[[Any], object] | None, value: Any) -> None:
            self.running.pop(job).join()
            if handler and not job.cancelled:
                handler(value)
            if ended:
                ended()
            self.progressed.emit()

        def run() -> None:
            outcome: tuple[Callable[[Any], object] | None, Any] = None, None
            try:
                with task(stop=stop, report=self._reporter(job)):
                    outcome = done, work()
            except Cancelled:
                pass
            except Exception as error:
                problem = Problem.of(error)
                outcome = (failed, problem.message) if failed else (self.failed.emit, problem)
            self.post(lambda: finish(*outcome))

        self.running[job] = threading.Thread(target=run, name="outlierviz-job", daemon=True)
        self.running[job].start()
        self.progressed.emit()
        return job

    def close(self) -> None:
        self._closed = True
        for job in self.running:
            job.cancelled |= not job.essential
        for job, thread in self.running.items():
            if job.essential:
                thread.join()


def progress_text(job: Job) -> str:
    left = job.seconds_left
    wait = (
        "" if left is None else f", {left / 60:.0f} min left" if left > 90 else f", {left + 0.5:.0f} s left"
    )
    return f"{job.title}: {job.done:,} of {job.total:,}{wait}" if job.total else f"{job.title}…"
