"""The pass over the test images, on a dask.distributed cluster.

The cluster's software is checked first. dask itself only warns of other versions, after which a scheduler
refuses the client or a worker stalls.

This machine reads the files and sends the faces, so the workers need only the same version of the program.
Everything that they receive is part of a task, which the scheduler keeps: it can replace whatever a lost
worker held. Each worker fits the method for itself, so models are never pickled.
"""

import asyncio
import platform
import threading
import warnings
from collections.abc import Collection, Hashable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.metadata import PackageNotFoundError, version
from itertools import chain
from typing import Any

from outlierviz.core.errors import UserError
from outlierviz.core.threads import current, raise_if_cancelled, task, thread_map
from outlierviz.data.dataset import Entry
from outlierviz.imaging.samples import Face, Gallery, Sample
from outlierviz.matching.matcher import SCORING, Matcher, Pass, Unusable, View, Work, worker
from outlierviz.methods.base import Method
from outlierviz.methods.fitted import fitted


def _dask_versions(report: dict[str, Any]) -> dict[str, str]:
    """The versions that must agree, from one of dask's reports. Python's patch level may differ."""
    packages = report["packages"]
    python = ".".join(packages["python"].split(".")[:2])
    return {"distributed": packages["distributed"], "dask": packages["dask"], "Python": python}


def _refuse_other(who: str, theirs: dict[str, str], ours: dict[str, str]) -> None:
    for name in ours:
        if theirs[name] != ours[name]:
            raise UserError(
                f"{who} has {name} {theirs[name]}, and this machine {ours[name]}: install the same on both."
            )


def check_dask(address: str, timeout: float, workers: Collection[str] = ()) -> None:
    """Raise UserError if the scheduler, or one of these workers, has another dask or Python.

    It asks without a client, in plain messages that every version understands.
    """
    from distributed import Security, rpc
    from distributed.versions import get_versions

    async def ask() -> dict[str, Any]:
        security = Security().get_connection_args("client")
        async with rpc(address, timeout=timeout, connection_args=security) as scheduler:
            own = await asyncio.wait_for(scheduler.versions(), timeout)
            others = await scheduler.broadcast(
                msg={"op": "versions"}, workers=list(workers), on_error="ignore"
            )
        named = {f"The worker at {worker}": report for worker, report in others.items()}
        return {f"The scheduler at {address}": own} | named

    for who, report in asyncio.run(ask()).items():
        _refuse_other(who, _dask_versions(report), _dask_versions(get_versions()))


def check_outlierviz(who: str, answer: object) -> None:
    """Raise UserError unless the answer to `importlib.metadata.version("outlierviz")` is this machine's."""
    if isinstance(answer, ModuleNotFoundError):
        raise UserError(f"{who} lacks outlierviz: install it there too.")
    if isinstance(answer, str):  # Any other error is a lost worker, which the scheduler replaces.
        _refuse_other(who, {"outlierviz": answer}, {"outlierviz": version("outlierviz")})


@cache
def arithmetic() -> str:
    """What decides how this machine rounds: its processor's instructions and its numerical libraries."""
    from llvmlite import binding

    libraries = map(version, ("numpy", "numba", "scipy"))
    return " ".join([platform.machine(), binding.get_host_cpu_features().flatten(), *libraries])


PATIENCE = 10
"""Seconds to wait for the scheduler's answer."""
LONELY = 300
"""Seconds to wait while the cluster has no worker."""
UNLIKE = (
    "A worker has another kind of processor or other numerical libraries than this machine, so its scores "
    "may differ slightly from those computed here."
)

_PARCEL = 4 * 2**20  # Bytes of gallery faces in one task.
_CHUNK = 8  # Test images in one task.
_AHEAD = 3  # Tasks under way for each thread of the cluster, which bounds the memory.
_POLL = 0.2  # Seconds between two looks at whether the work is cancelled.
_fitting = threading.Lock()


def _gallery(*parcels: tuple[Face, ...]) -> Gallery:
    return Gallery(tuple(chain.from_iterable(parcels)))


def _itself(method: Method) -> Method:
    """As a task, this leaves the method on the cluster for other tasks to name."""
    return method


def _score(sender: str, method: Method, gallery: Gallery, work: Work, tests: list[Sample | Unusable]) -> Pass:
    """Score some test images on a worker, in one thread. `sender` is the client's `arithmetic`."""
    with _fitting:
        model = fitted(method, gallery)
    with task(jobs=1):
        found = [test if isinstance(test, Unusable) else work(model, test) for test in tests]
    if arithmetic() != sender:
        return found, (*model.notes, UNLIKE)
    return found, model.notes


class _Remote:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._sent: tuple[bytes, Any] = b"", None
        self._method: tuple[Hashable, Any] = None, None
        self._checked: set[str] = set()

    def _threads(self) -> int:
        """Count the cluster's threads, and check the versions of each worker that is new."""
        try:
            threads: dict[str, int] = self._client.nthreads()
            if new := list(threads.keys() - self._checked):
                check_dask(self._address, PATIENCE, new)
                answers = self._client.run(version, "outlierviz", workers=new, on_error="return")
                for address, answer in answers.items():
                    check_outlierviz(f"The worker at {address}", answer)
                self._checked.update(new)
        except (OSError, RuntimeError, AttributeError) as error:  # The last comes from a closed client.
            raise CancelledError from error
        return sum(threads.values())

    def _submit(self, function: Any, *arguments: Any) -> Any:
        with warnings.catch_warnings():
            # Its advice is to scatter, but scattered data die with their worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, pure=False)

    def _send(self, gallery: Gallery) -> Any:
        """The gallery on the cluster. The passes of a sweep share it."""
        if self._sent[0] != gallery.key:
            step = max(1, _PARCEL * len(gallery) // gallery.nbytes)
            parcels = []
            for start in range(0, len(gallery), step):
                raise_if_cancelled()
                parcels.append(self._submit(tuple, gallery.faces[start : start + step]))
            self._sent = gallery.key, self._submit(_gallery, *parcels)
        return self._sent[1]

    def _send_method(self, method: Method) -> Any:
        """The method on the cluster. It is sent once, since it may carry a large file."""
        if self._method[0] != method.key:
            self._method = method.key, self._submit(_itself, method.portable())
        return self._method[1]

    def _finished(self, futures: list[Any]) -> list[Any]:
        from distributed import wait

        alone = 0.0
        while True:
            raise_if_cancelled()
            with suppress(TimeoutError), self._client.as_current():
                return list(wait(futures, _POLL, "FIRST_COMPLETED").done)
            alone = 0 if self._threads() else alone + _POLL
            if alone > LONELY:
                raise UserError("The cluster has no worker: start some with `dask worker ADDRESS`.")

    def __call__(self, matcher: Matcher, view: View, work: Work, probes: Sequence[Entry]) -> Pass:
        method = self._send_method(matcher.method)
        shared = arithmetic(), method, self._send(matcher.enrolment(view).gallery), work
        waiting = list(range(0, max(1, len(probes)), _CHUNK))[::-1]
        running: dict[Any, int] = {}
        results: list[Any] = [None] * len(probes)
        done, threads = 0, self._threads()
        notes: dict[str, None] = {}
        try:
            while waiting or running:
                while waiting and len(running) < _AHEAD * max(1, threads):
                    start = waiting.pop()
                    tests = thread_map(
                        partial(matcher.attempted_sample, view=view), probes[start : start + _CHUNK]
                    )
                    running[self._submit(_score, *shared, tests)] = start
                finished = self._finished(list(running))
                threads = self._threads()  # It checks a worker that has just joined, before its scores count.
                for future in finished:
                    found, worker_notes = future.result()
                    start = running.pop(future)
                    notes |= dict.fromkeys(worker_notes)
                    results[start : start + len(found)] = found
                    done += len(found)
                    current().report(SCORING, done, len(probes))
        finally:
            for future in running:
                future.release()
        return results, tuple(notes)


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Within the block, runs and sweeps are scored by the scheduler at this address; with none, here."""
    if address is None:
        yield
        return
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm.core import CommClosedError
    except ImportError:
        raise UserError("A cluster needs the cluster extra: pip install 'outlierviz[cluster]'.") from None
    try:
        if not address.strip():  # The client would start a cluster of its own.
            raise ValueError
        check_dask(address, PATIENCE)
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UserError(
            f"No scheduler answers at {address!r}: check the address, tcp://HOST:PORT."
        ) from error
    token = worker.set(_Remote(client, address))
    try:
        try:  # The scheduler too unpacks the tasks.
            answer = client.run_on_scheduler(version, "outlierviz")
        except PackageNotFoundError as error:
            answer = error
        check_outlierviz(f"The scheduler at {address}", answer)
        yield
    except KilledWorker as error:
        raise UserError(
            "Workers keep dying on this work: give them more memory, or use a smaller crop.", setting="size"
        ) from error
    except (CancelledError, ClosedClientError, CommClosedError) as error:
        raise UserError(
            f"The scheduler at {address} was lost: start it again, and repeat the command."
        ) from error
    finally:
        worker.reset(token)
        client.close()
