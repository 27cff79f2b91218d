"""What is connected to what. Nothing registers itself on import, and these names are settings."""

from datetime import timedelta

from cbir_site.hooks import JobKind, Receiver, Sweep

# Rules and providers: where a lower layer needs a higher one

#: Each takes a student, and returns the ids of published cases to keep from them for a while.
WITHHOLDING_RULES = ["teaching.assignments.withholding.withheld"]

#: Each takes a user and an image, and says whether to show pixels that are otherwise hidden.
SHARING_RULES = [
    "teaching.assignments.withholding.shows_question",
    "teaching.submissions.sharing.is_shared_with",
]

#: Each returns features that every key image gets, besides those of T, C and F.
FEATURE_PROVIDERS = ["retrieval.learning.vectors.standard"]

#: Each gets something that a default method needs, such as a model, if it can.
SEARCH_PREPARERS = ["retrieval.learning.training.fetch_model_on_first_use"]

#: The kinds of job that must be over before every default method can find a new case.
SEARCH_JOB_KINDS = ["features", "refit"]

# Background work. With Celery, each kind is the task `lookalike.KIND`.

JOB_KINDS: dict[str, JobKind | Sweep] = {
    "features": JobKind(
        "retrieval.index.jobs.compute_features", "Index an image", timedelta(minutes=5)
    ),
    "descriptor": JobKind(
        "retrieval.index.jobs.compute_descriptor",
        "Compute a descriptor for every image",
        timedelta(days=2),
    ),
    "refit": JobKind(
        "retrieval.learning.jobs.refit", "Learn from the annotations", timedelta(hours=12)
    ),
    "lab": JobKind("retrieval.lab.jobs.perform", "A lab run", timedelta(days=2)),
}
_SWEEPS = [
    Sweep("cbir_site.guards.repeats.forget_old_answers", timedelta(minutes=15)),
    Sweep("retrieval.archive.jobs.delete_expired_images", timedelta(minutes=5)),
    Sweep("retrieval.archive.jobs.delete_expired_sessions", timedelta(days=1)),
    Sweep("retrieval.archive.jobs.delete_orphan_files", timedelta(hours=6), timedelta(hours=2)),
    Sweep("retrieval.index.jobs.request_missing_features", timedelta(minutes=30)),
    Sweep("retrieval.intake.jobs.finish_abandoned_uploads", timedelta(hours=1), timedelta(hours=1)),
    Sweep("retrieval.learning.jobs.catch_up_with_annotations", timedelta(minutes=30)),
]
JOB_KINDS |= {sweep.function.rpartition(".")[2]: sweep for sweep in _SWEEPS}

# Signals. Each one's receivers run in this order.

_CONNECTED = "django.db.backends.signals.connection_created"
_MIGRATED = "django.db.models.signals.post_migrate"
_SAVING = "django.db.models.signals.pre_save"
_SAVED = "django.db.models.signals.post_save"
_DELETED = "django.db.models.signals.post_delete"
_PASSWORD_RESET = "cbir_site.models.password_reset"
_ACCOUNT_CHANGED = "cbir_site.accounts.services.account_changed"
_CASES_CHANGED = "retrieval.archive.signals.cases_changed"
_CASES_ERASING = "retrieval.archive.signals.cases_erasing"
_TERMS_ERASED = "retrieval.archive.signals.terms_erased"
_DEMO_LOADED = "retrieval.demo.signals.demo_loaded"
_STUDENT_JOINED = "teaching.classes.enrolment.student_joined"
_STUDENT_LEAVING = "teaching.classes.enrolment.student_leaving"

RECEIVERS = [
    Receiver(_CONNECTED, "cbir_site.caseless.prepare"),
    Receiver(_CONNECTED, "cbir_site.turnstile.install"),
    Receiver(_MIGRATED, "cbir_site.models.create_groups"),
    Receiver(_MIGRATED, "retrieval.archive.receivers.add_built_in_vocabulary"),
    Receiver(_PASSWORD_RESET, "cbir_site.accounts.lockouts.lift"),
    Receiver(_PASSWORD_RESET, "retrieval.tokens.service.revoke_all"),
    Receiver(_ACCOUNT_CHANGED, "retrieval.operations.receivers.audit_account"),
    Receiver(_DELETED, "retrieval.archive.receivers.destroy_files", "retrieval.Image"),
    *(
        Receiver(signal, "retrieval.archive.receivers.announce_vocabulary", model)
        for signal in (_SAVED, _DELETED)
        for model in ("retrieval.ImageType", "retrieval.Diagnosis")
    ),
    Receiver(_CASES_CHANGED, "retrieval.demo.receivers.make_way_for_real_cases"),
    Receiver(_CASES_CHANGED, "retrieval.learning.receivers.learn_again"),
    Receiver(_CASES_CHANGED, "teaching.questions.receivers.follow_history"),
    Receiver(_CASES_ERASING, "teaching.playlists.receivers.drop_demo_playlist"),
    Receiver(_CASES_ERASING, "teaching.questions.receivers.forget_patient"),
    Receiver(_TERMS_ERASED, "teaching.questions.receivers.forget_terms"),
    Receiver(_DEMO_LOADED, "teaching.playlists.receivers.add_demo_playlist"),
    Receiver(_SAVING, "teaching.progress.receivers.count_practice", "teaching.Attempt"),
    Receiver(_SAVED, "teaching.progress.receivers.count_practice", "teaching.Attempt"),
    Receiver(_STUDENT_JOINED, "teaching.progress.receivers.count_student"),
    Receiver(_STUDENT_LEAVING, "teaching.assignments.receivers.end_extensions"),
    Receiver(_STUDENT_LEAVING, "teaching.progress.receivers.count_student"),
]

# System checks. `serve` and the status page run those tagged "advice"; every command, "setup".

SYSTEM_CHECKS = {
    "retrieval.operations.checks.environment": ["advice", "setup"],
    "retrieval.operations.checks.patient_key": ["advice", "setup"],
    "retrieval.operations.checks.file_store": ["advice"],
    "retrieval.operations.checks.machine": ["advice"],
}
