import errno
import threading
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.utils import timezone

from retrieval.archive import features, images
from retrieval.demo.phantoms import draw
from retrieval.models import Image, Job, JobState, Priority, Vector
from retrieval.work import leases, queue, worker
from tests.support.archive import index_all, make_case
from tests.support.processes import wait_until

pytestmark = pytest.mark.django_db
PAST = timezone.now() - timedelta(hours=1)


@pytest.fixture
def handle(settings):
    def wire(function, time_limit=timedelta(hours=1), silence_limit=timedelta(hours=1)):
        kind = SimpleNamespace(run=function, time_limit=time_limit, silence_limit=silence_limit)
        settings.JOB_KINDS = settings.JOB_KINDS | {"test": kind}

    return wire


def test_interactive_work_goes_first(handle):
    order = []
    handle(lambda job: order.append(job.key))
    for priority in reversed(Priority):
        queue.enqueue("test", priority.name, priority=priority)
    worker.drain()
    assert order == ["INTERACTIVE", "NORMAL", "BULK"]
    assert not Job.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_long_job_lets_interactive_work_in(handle):
    order = []

    def run(job):
        if job.key == "long":
            queue.enqueue("test", "urgent", priority=Priority.INTERACTIVE)
            worker.report(job, 1, 2)
        order.append(job.key)

    handle(run)
    queue.enqueue("test", "long")
    worker.drain()
    assert order == ["urgent", "long"]


def test_a_job_asked_for_while_it_runs_runs_again_afterwards(handle):
    runs = []

    def run(job):
        runs.append(job.attempts)
        if len(runs) == 1:
            queue.enqueue("test")
            assert not worker.run_next()

    handle(run)
    queue.enqueue("test")
    worker.drain()
    assert runs == [1, 1]


def test_a_job_that_kills_its_worker_three_times_is_failed(handle):
    def die(job):
        raise SystemExit

    handle(die)
    job = queue.enqueue("test")
    for _ in range(3):
        with pytest.raises(SystemExit):
            worker.run_next()
        assert not worker.run_next()
        Job.objects.update(leased_until=PAST)
    worker.run_next()
    job.refresh_from_db()
    assert (job.state, job.error) == (JobState.FAILED, "This work stopped its worker 3 times.")


@pytest.mark.parametrize(
    ("fault", "state"), [(KeyError("Jane"), "failed"), (OSError(errno.ENOSPC, "full"), "due")]
)
def test_a_fault_is_tried_three_times_and_an_outage_until_it_ends(handle, fault, state):
    def fail(job):
        raise fault

    handle(fail)
    queue.enqueue("test")
    for _ in range(3):
        Job.objects.update(due_at=PAST)
        assert worker.run_next()
    assert Job.objects.get().state == state
    assert "Jane" not in Job.objects.get().error


def test_a_cancelled_job_stops_at_its_next_report(handle, teacher):
    steps = []

    def run(job):
        for step in range(3):
            worker.report(job, step, 3)
            steps.append(step)
            queue.cancel(job)

    handle(run)
    queue.enqueue("test", owner=teacher)
    worker.drain()
    assert (steps, Job.objects.get().state) == ([0], JobState.CANCELLED)


def test_the_same_pixels_are_described_once():
    pixels = draw("head", "normal", 1, 96).pixels
    make_case(pixels=pixels, outlines=[])
    index_all()
    make_case(pixels=pixels, outlines=[])
    assert not Job.objects.filter(kind=features.JOB_KIND)
    assert sorted(Vector.objects.values_list("descriptor", flat=True)) == sorted(features.STRAINERS)


def test_reindex_fills_what_is_outdated_and_retries_what_failed():
    image = make_case(outlines=[]).images.get()
    index_all()
    Vector.objects.filter(descriptor="shape").update(version="0")
    stored = images.read(image.pixels_path)
    default_storage.delete(image.pixels_path)
    with pytest.raises(CommandError, match="1 could not"):
        call_command("reindex")
    assert "missing" in image.jobs.get().error

    with default_storage.open(image.pixels_path, "wb") as file:
        file.write(stored)
    call_command("reindex")
    assert features.lacking(Image.objects.all(), features.standard()) == []


@pytest.mark.django_db(transaction=True)
def test_the_embedded_worker_indexes_a_new_case():
    stop = threading.Event()
    thread = threading.Thread(target=worker.work_until, args=[stop])
    thread.start()
    try:
        make_case()
        deadline = time.monotonic() + 120
        while not Vector.objects.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
    finally:
        stop.set()
        queue.wake()
        thread.join()
    assert features.lacking(Image.objects.all(), features.standard()) == []


def test_a_job_handed_back_at_shutdown_is_free_at_once_and_counts_no_crash(handle):
    def shut_down(job):
        leases.hand_back()
        raise SystemExit

    handle(shut_down)
    queue.enqueue("test")
    with pytest.raises(SystemExit):
        worker.run_next()
    assert list(Job.objects.values_list("state", "attempts", "lease")) == [("due", 0, None)]


@pytest.mark.django_db(transaction=True)
def test_a_long_bulk_job_lets_an_imports_features_in_but_not_its_like(handle):
    seen = []

    def run(job):
        if job.key == "first":
            features.request_ids([make_case().images.get().pk], Priority.BULK)
            worker.report(job, 1, 2)
        seen.append((job.key, Vector.objects.exists()))

    handle(run)
    for key in ("first", "second"):
        queue.enqueue("test", key, priority=Priority.BULK)
    worker.drain()
    assert seen == [("first", True), ("second", True)]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("limit", ["silence_limit", "time_limit"])
def test_a_hung_job_is_given_up_and_the_work_goes_on(handle, settings, client, limit):
    settings.JOB_LEASE = timedelta(seconds=0.3)
    settings.JOB_KINDS = {}
    stop, done = threading.Event(), threading.Event()

    def run(job):
        while job.key == "hangs" and not stop.wait(0.05):
            if limit == "time_limit":
                leases.beat()
        done.set()

    handle(run, **{limit: timedelta(seconds=0.5)})
    hanging = queue.enqueue("test", "hangs")
    queue.enqueue("test", "next")
    assert client.get("/health").json()["work"] == "ok"
    thread = threading.Thread(target=worker.work_until, args=[stop])
    thread.start()
    try:
        wait_until(done.is_set, "the next job is done")
        hanging.refresh_from_db()
        assert (hanging.state, hanging.error, hanging.lease) == ("failed", worker.HUNG, None)
        health = client.get("/health").json()
        assert (health["status"], health["work"]) == ("degraded", "hung")
    finally:
        stop.set()
        thread.join()


def test_health_tells_of_urgent_work_that_nobody_takes(client):
    queue.enqueue("test", priority=Priority.INTERACTIVE, delay=-timedelta(minutes=3))
    assert client.get("/health").json()["work"] == "late"
