from typing import Any

from retrieval.engine.batching import batches
from retrieval.models import Case
from teaching.models.attempts import Question
from teaching.questions import forgetting, history
from teaching.questions.wording import diagnoses_of, interpret


def follow_history(cases: list[Case], **_: Any) -> None:
    """An edit may have removed what identifies the patient, so no question keeps the old text."""
    for case in cases:
        asked = case.questions.exclude(history="", patient="")
        truths = asked.values_list("diagnosis", "further_diagnoses") if case.version > 1 else []
        if names := {name for primary, further in truths for name in [primary, *further]}:
            answers = [*diagnoses_of(case), *map(interpret, names)]
            asked.update(
                history=history.without_answer(case, answers),
                patient=history.patient_in_words(case),
            )


def forget_patient(cases: list[Case], **_: Any) -> None:
    """Drop what questions copied about the patient. The labels stay, and with them the marks."""
    for batch in batches(cases):
        asked = Question.objects.filter(case__in=batch)
        asked.exclude(outlines={}).update(outlines={"erased": []}, nearby={})
        asked.update(patient="", history="")


def forget_terms(names: list[str], **_: Any) -> None:
    forgetting.forget(names)
