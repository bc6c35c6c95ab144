import threading
import time

import pytest
from PySide6.QtCore import QObject

from outlierviz.core.errors import UserError
from outlierviz.core.threads import current
from outlierviz.gui.model.workers import Jobs, LatestJob, LatestWorker


@pytest.fixture
def jobs(qapp):
    owner = QObject()
    worker = LatestWorker(owner)
    yield Jobs(worker, owner)
    worker.close()
    worker.thread_.join()


@pytest.fixture
def finish(qapp, jobs):
    def wait():
        deadline = time.monotonic() + 30
        while jobs.running:
            assert time.monotonic() < deadline
            qapp.processEvents()

    return wait


def test_only_the_latest_request_is_heard_of(jobs, finish):
    latest, heard = LatestJob(jobs), []
    for value in "ab":
        latest.start("Working", lambda value=value: value, heard.append, ended=lambda: heard.append("ended"))
    assert latest.running
    finish()
    assert heard == ["b", "ended"] and not latest.running


def test_a_request_that_its_owner_cancels_is_silent_even_if_it_fails(jobs, finish):
    latest, heard = LatestJob(jobs), []

    def fail():
        raise UserError("No.")

    latest.start("Working", fail, heard.append, failed=heard.append, stopped=lambda: heard.append("stopped"))
    latest.cancel()
    assert not latest.running
    finish()
    assert heard == []


def test_the_owner_hears_when_the_user_stops_its_request(jobs, finish):
    latest, heard = LatestJob(jobs), []
    latest.start("Working", lambda: 1, heard.append, stopped=lambda: heard.append("stopped"))
    [job] = jobs.running
    job.cancel()
    finish()
    assert heard == ["stopped"] and not latest.running


def test_a_quiet_job_shows_itself_once_it_reports_progress(jobs, finish):
    go = threading.Event()

    def work():
        go.wait(30)
        current().report("Finding eyes", 1, 9)

    job = jobs.start("Looking", work, quiet=True)
    assert job.quiet
    go.set()
    finish()
    assert (job.quiet, job.title, job.done, job.total) == (False, "Finding eyes", 1, 9)
