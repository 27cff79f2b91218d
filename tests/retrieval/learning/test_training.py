"""Keeping the fit and the finder in step with the archive."""

from uuid import uuid4

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from retrieval import index
from retrieval.archive import cases, erasure, features
from retrieval.archive import images as store
from retrieval.engine import embedding
from retrieval.engine.embedding import runtime
from retrieval.engine.errors import Refusal
from retrieval.engine.learning import finder, knowledge
from retrieval.index.probe import Probe
from retrieval.learning import finders, fits, training, vectors
from retrieval.models import Image, Job, State, Vector
from retrieval.models.fits import Fit, LesionFinder
from retrieval.search import service
from tests.support.archive import index_all, make_case
from tests.support.model import write_model

pytestmark = pytest.mark.usefixtures("tiny_model", "db")


def publish(count, region="head", lesion="smooth", **fields):
    made = [make_case(region, lesion, **fields) for _ in range(count)]
    index_all()
    return made


def search_from(case):
    return service.search(Probe.of_image(case.images.get()), user=None)


def test_a_change_of_label_leads_to_a_new_fit_and_a_change_of_text_does_not():
    case, *_ = publish(3)
    first = Fit.objects.get().token
    with cases.editing(case, by=None):
        case.history = "Headache."
    index_all()
    assert Fit.objects.get().token == first
    with cases.editing(case, by=None):
        case.pathology = "malignant"
    index_all()
    assert Fit.objects.get().token != first


def test_drafts_are_not_learned_from():
    publish(2)
    publish(3, state=State.DRAFT)
    assert Fit.objects.get().images == 2


def test_a_finder_waits_for_enough_outlines_and_is_seldom_replaced():
    publish(7)
    assert not LesionFinder.objects.exists()
    publish(1)
    first = LesionFinder.objects.get()
    publish(7)
    assert Fit.objects.get().finder == first
    publish(1, state=State.DRAFT)
    publish(1)
    assert LesionFinder.objects.get() == Fit.objects.get().finder != first
    assert not features.lacking(Image.objects.searched(), vectors.standard())
    assert Vector.objects.filter(descriptor="lesion").count() == 17


def test_only_a_normal_case_teaches_the_finder_that_there_is_no_lesion(monkeypatch):
    for _ in range(8):
        make_case("chest")
    for diagnosis in ("pneumonia", "", "normal pressure hydrocephalus", "normal chest"):
        make_case("chest", "normal", diagnosis=diagnosis)
    taught, train = [], finder.train
    monkeypatch.setattr(finder, "train", lambda *given: taught.extend(given[1]) or train(*given))
    training.refit()
    assert [bool(outlines) for outlines in taught] == [True] * 8 + [False]


def test_what_an_earlier_release_learned_is_replaced_unread():
    first, *_ = publish(8)
    for learned in (Fit, LesionFinder):
        learned.objects.update(version=finders.model_version(), data=b"", token=uuid4())
    index.forget()
    assert len(search_from(first).hits) == 7
    training.fetch_model_on_first_use()
    index_all()
    assert Fit.objects.get().finder == LesionFinder.objects.get()
    assert len(fits.current().knowledge.folds) == 8
    assert Vector.objects.filter(descriptor="lesion").count() == 8


def test_a_finder_goes_with_the_cases_that_taught_it():
    erasure.erase(publish(8), by=None)
    index_all()
    assert not LesionFinder.objects.exists()
    assert fits.current().knowledge.folds == {}


def test_learning_takes_each_image_through_the_model_once(monkeypatch):
    for _ in range(8):
        make_case()
    sides, run = [], runtime.tokens_of
    monkeypatch.setattr(runtime, "tokens_of", lambda p: sides.append(len(p)) or run(p))
    training.refit()
    assert sides.count(224) == 8


def test_searches_keep_the_last_good_fit_when_a_refit_fails(monkeypatch):
    first, *_ = publish(8)
    good = Fit.objects.get()
    for _ in range(8):
        make_case()
    monkeypatch.setattr(knowledge, "learn", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        training.refit()
    assert Fit.objects.get() == good
    assert len(search_from(first).hits) == 10


def test_an_image_whose_file_is_lost_is_left_out():
    made = [make_case() for _ in range(9)]
    store.discard(made[0].images.all())
    training.refit()
    assert Fit.objects.get().images == 8


def test_another_model_gets_vectors_and_a_fit_of_its_own(monkeypatch, tmp_path):
    first, *_ = publish(3)
    monkeypatch.setenv("LOOKALIKE_MODEL", str(write_model(tmp_path, width=64, depth=3)))
    assert search_from(first).pending == 2
    training.finish_first_fit(lambda done, total: None)
    assert len(search_from(first).hits) == 2
    assert Fit.objects.get().version.endswith(embedding.identity())


def test_a_flipped_label_is_contradicted_when_its_patient_is_left_out():
    publish(8, "head", "normal")
    chest = publish(8, "chest", "normal")[0]
    (flipped,) = publish(1, "chest", "normal", type="cerebral")
    doubts = fits.held_out()[flipped.pk]["type"]
    assert doubts[chest.type_id] > 0.5 > doubts[flipped.type_id]
    assert np.isclose(sum(doubts.values()), 1)


def test_without_a_model_nothing_is_learned_and_search_uses_the_strainers(monkeypatch):
    monkeypatch.setenv("LOOKALIKE_MODEL", "none")
    first, *_ = [make_case() for _ in range(2)]
    assert not Job.objects.filter(kind=training.JOB_KIND).exists()
    index_all()
    assert search_from(first).method == "C7"
    with pytest.raises(CommandError, match="switched off"):
        call_command("fetch_model")


def test_being_offline_is_a_warning_at_first_use(monkeypatch, caplog):
    def offline():
        raise Refusal("It could not be downloaded.")

    monkeypatch.setattr(embedding, "fetch", offline)
    training.fetch_model_on_first_use()
    assert "classical descriptors" in caplog.text


def test_fetch_model_says_where_the_model_is(tiny_model, capsys):
    call_command("fetch_model")
    assert str(tiny_model) in capsys.readouterr().err
