import shutil
import socket
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.core.errors import UserError
from outlierviz.core.files import london_folder
from outlierviz.core.threads import task
from outlierviz.evaluation import cluster
from outlierviz.evaluation.run import evaluate
from outlierviz.evaluation.sweep.run import sweep
from tests.methods.tiny_network import tiny_network
from tests.small import QUICK, small, truncate

WORKER = """
import asyncio, sys
from distributed import Worker

def blind(event, arguments):
    name = str(arguments[0]) if event == "open" else ""
    if name.endswith((".png", ".onnx")) and "resources" not in name:
        raise PermissionError("This worker cannot see the images.")

async def main():
    async with Worker(sys.argv[1], host="127.0.0.1", nthreads=1, dashboard=False,
                      dashboard_address="127.0.0.1:0", local_directory=sys.argv[2]) as worker:
        await worker.finished()

sys.addaudithook(blind)
asyncio.run(main())
"""


@pytest.fixture
def local(tmp_path):
    """A scheduler on loopback, and a function that starts a worker process for it."""
    distributed = pytest.importorskip("distributed")
    workers = []

    def start(before=""):
        command = [sys.executable, "-c", before + WORKER, made.scheduler_address, str(tmp_path)]
        workers.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        return workers[-1]

    options = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", scheduler_kwargs=options) as made:
        try:
            yield made, start
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_worker_needs_no_copy_of_a_network_and_keeps_no_embedding(tmp_path, local, monkeypatch):
    data, path = small(tmp_path), tiny_network(tmp_path)
    chosen = ov.method("elastic+network", model=path, channels="rgb")
    here = ov.evaluate(data, chosen, protocol="first:1")
    made, start = local
    monkeypatch.setenv("OUTLIERVIZ_HOME", str(tmp_path / "worker"))
    start()
    monkeypatch.setenv("OUTLIERVIZ_HOME", str(tmp_path / "client"))
    with cluster.connected(made.scheduler_address):
        there = ov.evaluate(data, chosen, protocol="first:1")
    assert np.array_equal(here.scores, there.scores) and here.notes == there.notes
    assert not list(tmp_path.glob("worker/cache/embeddings"))


def test_a_cluster_gives_the_same_results_with_the_mesh(tmp_path, local):
    for person in sorted(london_folder().glob("0*"))[:3]:
        shutil.copytree(
            person, tmp_path / "faces" / person.name, ignore=shutil.ignore_patterns("smiling_*r.jpg")
        )
    (made, start), data = local, ov.load(tmp_path / "faces")
    start()
    with cluster.connected(made.scheduler_address):
        there = ov.evaluate(data, degrade="texture:0.05")
    here = ov.evaluate(data, degrade="texture:0.05")
    assert np.array_equal(there.scores, here.scores) and there.turns == here.turns
    assert len({here.case(name).view for name in here.turns}) == 3


def test_a_cluster_gives_the_same_results_also_when_a_worker_is_killed(tmp_path, local):
    (made, start), vary = local, {"threshold": "1,2,inf", "window": "5,9"}
    data, settings = small(tmp_path, people=7, images=10), replace(QUICK, degrade="texture:0.2")
    truncate(data.named["s2/2.png"].path)
    data = ov.load(data.source.data)
    first, deadline = start(), time.monotonic() + 120

    def report(label, done, total):
        # The only worker dies with the gallery and with tasks under way.
        if label.startswith("Scoring") and first.poll() is None:
            assert done < total
            first.kill()
            first.wait()
            start()

    with (
        task(report=report, stop=lambda: time.monotonic() > deadline),
        cluster.connected(made.scheduler_address),
    ):
        run, swept = evaluate(data, settings), sweep(data, settings, vary)
    assert first.returncode
    here = evaluate(data, settings)
    assert np.array_equal(run.scores, here.scores, equal_nan=True)
    assert np.array_equal(run.shares, here.shares, equal_nan=True)
    assert (list(run.unusable), run.notes) == (["s2/2.png"], here.notes)
    assert [each.failures for each in swept.points] == [
        each.failures for each in sweep(data, settings, vary).points
    ]


def test_a_cluster_without_workers_and_a_lost_scheduler(tmp_path, local, monkeypatch):
    made, data = local[0], small(tmp_path)
    monkeypatch.setattr(cluster, "LONELY", 0)
    monkeypatch.setattr(cluster, "PATIENCE", 3)
    with pytest.raises(UserError, match="was lost"), cluster.connected(made.scheduler_address):
        with pytest.raises(UserError, match="no worker"):
            evaluate(data, QUICK)
        made.close()
        evaluate(data, QUICK)


OTHER_DASK = """
import distributed.versions as versions
real = versions.get_package_info
versions.get_package_info = lambda names: real(names) | {"distributed": "2020.1"}
"""
OTHER_PRODUCT = """
from importlib import metadata
real = metadata.version
metadata.version = lambda name: "0.0.1" if name == "outlierviz" else real(name)
"""


@pytest.mark.parametrize(
    ("before", "said"),
    [(OTHER_DASK, "distributed 2020.1"), (OTHER_PRODUCT, "outlierviz 0.0.1")],
    ids=["dask", "own"],
)
def test_a_worker_of_another_version_is_named(tmp_path, local, before, said):
    made, start = local
    start(before)
    with (
        pytest.raises(UserError, match=f"The worker at .* has {said}"),
        cluster.connected(made.scheduler_address),
    ):
        evaluate(small(tmp_path), QUICK)


def test_a_scheduler_of_another_version_is_named(local):
    made, _ = local
    made.scheduler.handlers["versions"] = lambda: {
        "packages": {"python": "3.9.1", "dask": "1", "distributed": "1"}
    }
    with (
        pytest.raises(UserError, match=r"The scheduler at .* has distributed 1, and this machine"),
        cluster.connected(made.scheduler_address),
    ):
        pass


def test_a_run_says_when_a_worker_rounds_otherwise(tmp_path, local):
    made, start = local
    start("import platform; platform.machine = lambda: 'another'")
    with cluster.connected(made.scheduler_address):
        assert evaluate(small(tmp_path), QUICK).notes == (cluster.UNLIKE,)


def test_a_scheduler_that_does_not_answer(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "PATIENCE", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{deaf.getsockname()[1]}", ""):
            with pytest.raises(UserError, match="No scheduler answers"), cluster.connected(address):
                pass


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UserError, match=r"outlierviz\[cluster\]"), cluster.connected(""):
        pass
