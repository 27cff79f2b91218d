"""Starting, performing and ending the lab's runs. The page and the command both come here."""

from dataclasses import asdict, dataclass

from django.db import transaction
from django.utils import timezone

from cbir_site.models import User
from retrieval.archive import features
from retrieval.engine import embedding, ranking
from retrieval.engine.errors import Refusal
from retrieval.engine.evaluation.compare import Plan, Reporter, compare
from retrieval.engine.evaluation.report import Report
from retrieval.lab import source
from retrieval.models import Job, Priority
from retrieval.models.lab import Run
from retrieval.search import methods
from retrieval.work import queue

JOB_KIND = "lab"
MOST_UNDER_WAY = 5  # for each person
_DESCRIBING_SHARE = 0.5  # of the progress bar, when there are vectors to compute


@dataclass(frozen=True)
class Experiment(Plan):
    """A plan, and the part of the archive to try it on."""

    where: str = ""
    regions: bool = False

    def __post_init__(self) -> None:
        if self.regions and self.degradations:
            raise Refusal("Robustness curves are of whole images; leave out the outlined lesions.")


def usual_methods() -> list[str]:
    return [*(methods.LEARNED if embedding.is_at_hand() else ()), *ranking.CONFIGURATIONS]


def measure(experiment: Experiment, on_progress: Reporter) -> Report:
    """Compute any vectors that are missing, and then every figure."""
    wanted = _features(experiment)
    spent = 0.0

    def describing(share: float) -> None:
        nonlocal spent
        spent = share * _DESCRIBING_SHARE
        on_progress("Describing the images", spent)

    catalogue, rows = source.strained(experiment.where)
    rows = rows[source.described(catalogue.images.id[rows], wanted, describing)]
    if not len(rows):
        raise Refusal("None of the images could be described; the log has the details.")

    def measuring(doing: str, share: float) -> None:
        on_progress(doing, spent + share * (1 - spent))

    archive = source.Archive(
        catalogue, rows, lambda _: measuring("Reading the archive", 0), regions=experiment.regions
    )
    return compare(archive, experiment, measuring)


def _features(experiment: Experiment) -> list[features.Feature]:
    wanted = []
    for choice in experiment.choices:
        is_learned = choice.name in methods.LEARNED
        if (is_learned or "embedding" in choice.descriptors) and not embedding.is_at_hand():
            raise Refusal(f"{choice.name} needs the image model: run `lookalike fetch_model`.")
        wanted += methods.choose(choice.name).features(regional=experiment.regions)
    return list(dict.fromkeys(wanted))


def keep(experiment: Experiment, report: Report) -> Run:
    """Record a run that was made outside the site."""
    return Run.objects.create(
        experiment=asdict(experiment), report=report, finished_at=timezone.now()
    )


def start(experiment: Experiment, *, by: User) -> Run:
    source.strained(experiment.where)  # a mistake is shown now, on the form
    with transaction.atomic():
        if Job.objects.unfinished().filter(kind=JOB_KIND, owner=by).count() >= MOST_UNDER_WAY:
            raise Refusal(f"You have {MOST_UNDER_WAY} runs under way. Wait for one, or cancel it.")
        run = Run(author=by, experiment=asdict(experiment))
        run.job = queue.enqueue(JOB_KIND, str(run.token), priority=Priority.BULK, owner=by)
        run.save()
    return run


def cancel(run: Run) -> None:
    if run.job:
        queue.cancel(run.job)


def delete(run: Run) -> None:
    """A worker that is busy with the run stops when it finds its job gone."""
    with transaction.atomic():
        Job.objects.filter(pk=run.job_id or 0).delete()
        Run.objects.filter(pk=run.pk).delete()
