import json

from django.apps import apps

from retrieval.archive import erasure
from retrieval.archive.vocabulary.erasure import forget_unused
from retrieval.curation import descriptions, striking
from teaching.practice import scheduling
from teaching.progress import tallies
from teaching.questions import marking
from teaching.submissions import services
from tests.support.archive import make_case
from tests.support.classes import make_class
from tests.support.study import ONLY_DIAGNOSIS, answer, make_family, question_for, upload

NAME = "Zoë Quillfeather"


def all_rows():
    rows = [list(model.objects.values()) for model in apps.get_app_config("teaching").get_models()]
    return json.dumps(rows, default=str).lower()


def test_an_erased_term_leaves_everything_and_moves_no_mark(student, teacher):
    classroom = make_class(teacher, student)
    make_family("growth", NAME, "blue growth")
    named = make_case(**ONLY_DIAGNOSIS, diagnosis=NAME)
    other = make_case(**ONLY_DIAGNOSIS, diagnosis="blue growth")
    both = make_case(**ONLY_DIAGNOSIS, diagnosis="gout", further=[NAME])
    for case, said in [(named, NAME), (named, "gout"), (other, NAME), (both, NAME.upper())]:
        scheduling.schedule(answer(question_for(case), student, typed=said), case)

    def marks():
        attempts = student.attempts.order_by("pk")
        return [(each.score, marking.total(marking.lines(each))[1]) for each in attempts]

    assert marks() == [(1, 1), (0, 0), (0.5, 0.5), (0.5, 0.5)]
    before, term = marks(), named.diagnosis_id
    erasure.erase([named, both], by=None)
    forget_unused([term])

    assert "quillfeather" not in all_rows() and "blue growth" in all_rows()
    assert marks() == before
    counted = tallies.count(tallies.attempts_in(classroom))
    assert tallies.of_class(classroom) == {k: v for k, v in counted.items() if k[0] != "case"}


def test_a_correction_leaves_answers_as_they_were_until_the_name_is_struck(student, curator):
    case = make_case(**ONLY_DIAGNOSIS, diagnosis=NAME, history="Born 1961")
    scheduling.schedule(answer(question_for(case), student, typed=NAME), case)
    before = all_rows()

    descriptions.save(case, {"diagnosis": "gout"}, by=curator, version=case.version)
    assert all_rows() == before

    descriptions.save(case, {"history": ""}, by=curator, version=case.version)
    striking.strike(case, ["1961"], by=curator)
    assert student.attempts.get().truth == NAME

    striking.strike(case, [NAME], by=curator)
    assert "quillfeather" not in all_rows()


def test_a_submission_keeps_its_diagnosis_until_the_case_made_of_it_is_erased(student, teacher):
    said = {"diagnosis": NAME}
    submission = services.commit(
        upload(student), student=student, answer=said, mark=[], no_lesion=False
    )
    services.set_truth(submission, teacher=teacher, answer=said | {"further_diagnoses": [NAME]})
    draft = services.make_draft(submission, teacher=teacher)

    descriptions.save(draft, {"diagnosis": "gout"}, by=teacher, version=draft.version)
    assert submission.truth.diagnosis == NAME

    descriptions.save(draft, said, by=teacher, version=draft.version)
    erasure.erase([draft], by=None)
    submission.refresh_from_db()
    assert "quillfeather" not in all_rows()
    assert (submission.score, marking.total(marking.lines(submission))[1]) == (1, 1)
