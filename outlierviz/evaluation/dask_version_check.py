"""Checks that a cluster runs the software that this machine does.

dask itself only warns of other versions, after which a scheduler refuses the client or a worker stalls.
"""

import asyncio
import platform
from collections.abc import Collection
from functools import cache
from importlib.metadata import version
from typing import Any

from outlierviz.core.errors import UserError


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
