from typing import Any

from retrieval.engine.batching import batches
from retrieval.models import Case
from teaching.models.attempts import Question


def follow_history(cases: list[Case], **_: Any) -> None:
    """An edit may have removed what identifies the patient, so no question keeps the old text."""
    for case in cases:
        if case.version > 1:
            from teaching.questions import building  # brings in the search

            asked = case.questions.exclude(history="", patient="")
            for truth in set(asked.values_list("diagnosis", flat=True)):
                asked.filter(diagnosis=truth).update(
                    history=building.history_without_answer(case, also=truth),
                    patient=building.patient_in_words(case),
                )


def forget_patient(cases: list[Case], **_: Any) -> None:
    """Drop what questions copied about the patient. The labels stay, and with them the marks."""
    for batch in batches(cases):
        asked = Question.objects.filter(case__in=batch)
        asked.exclude(outlines={}).update(outlines={"erased": []}, nearby={})
        asked.update(patient="", history="")
