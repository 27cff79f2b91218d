"""The archive's core models. A feature imports its own from their module."""

from retrieval.models import curation, fits, imports, keys, lab, tokens, uploads
from retrieval.models.audit import AuditEntry
from retrieval.models.cases import (
    Case,
    Certainty,
    Difficulty,
    Finding,
    OtherDiagnosis,
    Revision,
    Sex,
    State,
)
from retrieval.models.images import Image, Series, Vector
from retrieval.models.labels import Labels, Nature, Pathology
from retrieval.models.vocabulary import Diagnosis, ImageType
from retrieval.models.work import ChangeCounter, Erasure, Job, JobState, Priority

__all__ = [
    "AuditEntry",
    "Case",
    "Certainty",
    "ChangeCounter",
    "Diagnosis",
    "Difficulty",
    "Erasure",
    "Finding",
    "Image",
    "ImageType",
    "Job",
    "JobState",
    "Labels",
    "Nature",
    "OtherDiagnosis",
    "Pathology",
    "Priority",
    "Revision",
    "Series",
    "Sex",
    "State",
    "Vector",
    "curation",
    "fits",
    "imports",
    "keys",
    "lab",
    "tokens",
    "uploads",
]
