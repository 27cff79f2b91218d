"""Typed queries among several labels for each case, and a vocabulary that is mostly unused."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from retrieval import index
from retrieval.archive import cases, changes, vocabulary
from retrieval.models import Diagnosis, Finding, State
from retrieval.search import service
from retrieval.search.strainers import Strainers
from tests.support.archive import make_case

pytestmark = pytest.mark.django_db

BLANK = {"tumour": None, "pathology": "", "diagnosis": None, "findings": "", "modality": ""}


def publish(**labelled):
    return [make_case(reference=name, size=48, **BLANK | each) for name, each in labelled.items()]


def found(where="", **strainers):
    hits = service.browse(user=None, strainers=Strainers(where=where, **strainers)).hits
    return " ".join(sorted(hit.case.reference for hit in hits))


def answers_are(expected):
    assert {where: found(where) for where in expected} == expected


def test_further_diagnoses_present_findings_and_tags_are_matched():
    absent = Finding(text="Pneumothorax", present=False)
    publish(
        primary={"diagnosis": "pneumothorax"},
        further={"diagnosis": "rib fracture", "further": ["pneumothorax"]},
        present={"listed_findings": [Finding(text="Small pneumothorax"), Finding(text="Drain")]},
        tagged={"tags": ["pneumothorax", "on call"]},
        absent={"diagnosis": "asthma", "listed_findings": [absent]},
        considered={"diagnosis": "bulla", "differential": ["pneumothorax", "lung abscess"]},
        prose={"diagnosis": "asthma", "findings": "No _pneumothorax_; a [drain](http://a.b)."},
    )
    answers_are(
        {
            "pneumothorax": "further present primary tagged",
            "not pneumothorax": "absent considered prose",
            '"no pneumothorax"': "prose",
            "drain": "present prose",
            '"on call"': "tagged",
            '"pneumothorax drain"': "",
            "abscess": "",
            "http": "",
        }
    )


def test_built_in_terms_that_no_case_uses_are_ordinary_words():
    publish(
        a={"type": "cerebral", "findings": "A fracture of the neck. The other side is spared."},
        b={"type": "thoracic", "findings": "Spine and heart are normal. CAD marks; MS clinic."},
        c={"type": "mammogram", "modality": "US"},
        d={"type": "cerebral", "diagnosis": "meningioma"},
        e={"type": "cerebral", "tumour": True},
    )
    answers_are(
        {
            "fracture": "a",
            "head and neck": "a",
            "other": "a",
            "spine": "b",
            "heart": "b",
            "CAD": "b",
            "MS": "b",
            "US": "c",
            "brain tumour": "e",
        }
    )


def test_other_names_find_the_diagnoses_and_types_that_cases_have():
    publish(
        dcis={"diagnosis": "Ductal carcinoma in situ (DCIS)"},
        stroke={"diagnosis": "ischaemic stroke", "type": "head and neck"},
        prose={"findings": "An old stroke, perhaps ischemic."},
        short={"diagnosis": "GBM"},
        long={"diagnosis": "glioblastoma", "type": "musculoskeletal"},
        nst={"diagnosis": "Invasive carcinoma of no special type (NST)"},
    )
    answers_are(
        {
            "DCIS": "dcis",
            "ischemic stroke": "prose stroke",
            "not ischemic stroke": "dcis long nst short",
            "GBM": "long short",
            "glioblastomas": "long short",
            "glioma": "long short",
            "invasive carcinoma of no special type": "nst",
            "head and neck": "stroke",
            "MSK": "long",
        }
    )
    assert found(type="msk") == "long"


def test_the_strainers_keep_to_what_is_recorded():
    publish(implied={"diagnosis": "glioblastoma"})
    assert found("tumour") == found("malignant") == found(tumour="yes") == ""


def test_the_next_search_sees_a_change_of_further_diagnoses():
    (case,) = publish(a={"diagnosis": "asthma", "further": ["pneumothorax"]})
    assert found("pneumothorax") == "a"
    with cases.editing(case, by=None):
        cases.set_lists(case, cases.Lists([vocabulary.term(Diagnosis, "emphysema")], [], []))
    answers_are({"pneumothorax": "", "emphysema": "a"})
    with cases.editing(case, by=None):
        case.state = State.WITHDRAWN
    assert not index.current().terms.diagnoses


def test_a_change_of_vocabulary_reads_only_the_terms_in_use():
    (case,) = publish(a={"diagnosis": "meningioma"})
    found()
    Diagnosis.objects.filter(pk=case.diagnosis_id).update(synonyms=["dural lump"])
    changes.bump("vocabulary")
    with CaptureQueriesContext(connection) as queries:
        assert set(index.current().terms.diagnoses.values()) == {
            *vocabulary.lineage(case.diagnosis)
        }
    assert len(queries) < 12
    assert found("dural lump") == "a"


def test_a_withheld_diagnosis_is_neither_suggested_nor_confirmed(student, withheld):
    withheld.append(publish(a={"diagnosis": "moyamoya"}, b={"diagnosis": "asthma"})[0].pk)
    funnel = service.candidates(student, Strainers(where="moyamoia or moyamoya or astma"))
    assert funnel.unmatched() == [("moyamoia", None), ("moyamoya", None), ("astma", "asthma")]
