import numpy as np
import pytest
from django.urls import reverse

from cbir_site.models import Role
from retrieval.archive import cases
from retrieval.engine.learning import finder
from retrieval.lab import jobs, runs
from retrieval.models import Job, State
from retrieval.models.lab import Run
from retrieval.work import worker
from tests.support.archive import index_all, make_case, make_user

FORM = {"methods": ["C2", "C3"], "stages": ["alone"], "relevances": ["diagnosis"], "top": 3}


@pytest.fixture
def run(client, teacher, archive):
    client.force_login(teacher)
    response = client.post(reverse("lab:home"), FORM)
    started = Run.objects.get()
    assert response.url == started.get_absolute_url()
    return started


def url(name, run):
    return reverse(f"lab:{name}", args=[run.token])


def test_a_run_waits_is_performed_and_downloads(client, run):
    assert "Waiting" in client.get(url("progress", run)).text
    assert client.get(url("download", run)).status_code == 404
    worker.drain()

    assert client.get(url("progress", run))["HX-Refresh"] == "true"
    page = client.get(url("run", run), {"method": "C3", "stage": "nonsense", "average": "queries"})
    assert "A closer look at C3" in page.text
    assert "ARP@3" in page.text
    assert '"C2","alone","diagnosis","classes","","","P@3"' in client.get(url("download", run)).text


@pytest.mark.parametrize("stop", [runs.cancel, runs.delete])
def test_a_run_stops_part_way(run, monkeypatch, stop):
    steps = []

    def measure(experiment, on_progress):
        for step in range(3):
            on_progress("Searching", step / 3)
            steps.append(Job.objects.get(kind="lab").done)
            if step == 1:
                stop(run)

    monkeypatch.setattr(runs, "measure", measure)
    monkeypatch.setattr(jobs, "_REPORT_SECONDS", 0)
    worker.drain()
    assert steps == [0, 33]
    assert [left.state for left in Run.objects.all()] in ([], ["cancelled"])


def test_a_run_of_best_moves_its_bar_and_can_stop_while_a_finder_trains(
    tiny_model, teacher, monkeypatch
):
    for lesion in ["smooth", "spiculated"] * 6:
        make_case("head", lesion)
    index_all()
    experiment, shares = runs.Experiment(["best", "C2"], ["alone"], ["diagnosis"]), []
    monkeypatch.setattr(finder, "_LEAST_STEPS", 100)
    runs.measure(experiment, lambda doing, share: shares.append(share))
    assert -1e-9 < np.diff(shares).min() <= np.diff(shares).max() < 0.04
    assert shares[0] == 0 and shares[-1] > 0.98

    run, steps, gradients = runs.start(experiment, by=teacher), [], finder._gradients

    def cancelling(*given):
        steps.append(runs.cancel(run))
        return gradients(*given)

    monkeypatch.setattr(finder, "_gradients", cancelling)
    monkeypatch.setattr(jobs, "_REPORT_SECONDS", 0)
    worker.drain()
    assert (Run.objects.get().state, len(steps)) == ("cancelled", 24)


def test_a_failed_run_shows_why(client, teacher):
    make_case()
    client.force_login(teacher)
    address = client.post(reverse("lab:home"), FORM).url
    worker.drain()
    assert "two patients" in client.get(address).text


def test_withdrawn_cases_leave_the_worst_queries(client, run, archive):
    worker.drain()
    tokens = [str(case.images.get().token) for case in archive]
    assert any(token in client.get(url("run", run)).text for token in tokens)
    for case in archive:
        with cases.editing(case, by=None, action="Withdrew") as edited:
            edited.state = State.WITHDRAWN
    page = client.get(url("run", run)).text
    assert "No longer published" in page
    assert not any(token in page for token in tokens)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"methods": []}, "at least one method"),
        ({"where": "brain and (tumour"}, "bracket"),
        ({"where": "abdominal"}, "No published case passes"),
        ({"methods": ["C3"], "distances": ["d1"]}, "suits none"),
        ({"top": 0}, "greater than or equal to 1"),
    ],
)
def test_a_mistake_stays_on_the_form(client, teacher, change, message):
    make_case()
    client.force_login(teacher)
    assert message in client.post(reverse("lab:home"), FORM | change).text
    assert not Run.objects.exists()


def test_one_person_cannot_fill_the_queue(client, run):
    for _ in range(runs.MOST_UNDER_WAY):
        response = client.post(reverse("lab:home"), FORM)
    assert "under way" in response.text
    assert Run.objects.count() == runs.MOST_UNDER_WAY


def test_students_see_nothing_and_colleagues_only_read(client, run, student, curator):
    client.force_login(student)
    addresses = [reverse("lab:home"), *(url(name, run) for name in ("run", "progress", "download"))]
    assert {client.get(address).status_code for address in addresses} == {403}

    client.force_login(make_user("colleague", Role.STAFF))
    assert client.get(url("run", run)).status_code == 200
    assert {client.post(url(name, run)).status_code for name in ("cancel", "delete")} == {403}

    client.force_login(curator)
    assert client.get(url("delete", run)).status_code == 405
    assert "was cancelled" in client.post(url("cancel", run), follow=True).text
    client.post(url("delete", run))
    assert not Run.objects.exists()
