"""Score several methods on one source, one method at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import TypeAlias

import numpy as np

from retrieval.engine import distances, metrics, ranking
from retrieval.engine.choices import LEARNED, Choice
from retrieval.engine.errors import Refusal
from retrieval.engine.evaluation import report
from retrieval.engine.evaluation.collection import RELEVANCES, STAGES, Collection
from retrieval.engine.evaluation.degradations import DEGRADATIONS
from retrieval.engine.evaluation.progress import Progress, counted, ignore, part
from retrieval.engine.evaluation.rankers import ByVectors, Ranker, Source, timed
from retrieval.engine.evaluation.scoring import Measure, score
from retrieval.engine.evaluation.summary import Summary
from retrieval.engine.types import Floats, Ints, Pixels

#: Told what is being done, and the share of the whole that is done. It may raise, to stop.
Reporter: TypeAlias = Callable[[str, float], object]

MOST_QUERIES = 5_000
SPOILT_QUERIES = 200


@dataclass(frozen=True)
class Plan:
    """What to measure. Every image is searched; at most `queries` of them also ask."""

    methods: Sequence[str]
    stages: Sequence[str] = tuple(STAGES)
    relevances: Sequence[str] = RELEVANCES
    top: int = 10
    queries: int = MOST_QUERIES
    degradations: Sequence[str] = ()

    @property
    def choices(self) -> list[Choice]:
        return list(dict.fromkeys(map(Choice.parse, self.methods)))


def compare(source: Source, plan: Plan, on_progress: Reporter = lambda *_: None) -> report.Report:
    """Return every figure for every method of the plan."""
    collection, choices = source.collection, plan.choices
    queries = collection.sample(plan.queries)
    facts: list[report.MethodFacts] = []
    results: list[report.Result] = []
    robustness: list[report.Robustness] = []
    matrices: dict[str, Floats] = {}
    steps = _progress_of([step for each in choices for step in _steps(each, plan)], on_progress)
    for number, choice in enumerate(choices):
        needed = {name for later in choices[number:] for name in later.descriptors}
        for name in matrices.keys() - needed:
            del matrices[name]
        ranker = _ranker(source, choice, matrices, next(steps))
        summaries = _summaries(collection, ranker.measure, queries, plan, next(steps))
        if not summaries:
            raise Refusal(
                "No query has a relevant case to find. Scoring needs a label that at least two "
                "patients share."
            )
        for (stage, relevance), summary in summaries.items():
            results.append(_result(source, summary, choice.name, stage, relevance))
        facts.append(_facts(source, choice, ranker, next(steps)))
        for name in plan.degradations:
            robustness += _robustness(source, plan, choice, ranker, name, next(steps))
    return {
        "version": report.VERSION,
        "top": plan.top,
        "held_out": collection.held_out,
        "images": len(collection.images),
        "cases": len(np.unique(collection.cases)),
        "patients": len(np.unique(collection.patients)),
        "queries": len(queries),
        "recall_levels": list(metrics.RECALL_LEVELS),
        "methods": facts,
        "results": results,
        "oap": list(_overall(results)),
        "robustness": robustness,
    }


def _steps(choice: Choice, plan: Plan) -> list[tuple[str, float]]:
    """Return what is done for a method, in order, each with a guess at how long it takes."""
    prepare, search, check, degrade = (100, 5, 2, 20) if choice.name == LEARNED else (1, 1, 0, 1)
    steps = [("preparing", prepare), ("searching", search), ("checking", check)]
    steps += [(name, degrade) for name in plan.degradations]
    return [(f"{choice.name}: {doing}", cost) for doing, cost in steps]


def _progress_of(steps: list[tuple[str, float]], on_progress: Reporter) -> Iterator[Progress]:
    total, done = sum(cost for _, cost in steps), 0.0
    for doing, cost in steps:
        yield part(partial(on_progress, doing), done / total, (done + cost) / total)
        done += cost


def _ranker(
    source: Source, choice: Choice, matrices: dict[str, Floats], on_progress: Progress
) -> Ranker:
    if ranker := source.own_ranker(choice.name, on_progress):
        return ranker
    names = choice.descriptors
    for number, name in enumerate(names):
        if name not in matrices:
            describing = part(on_progress, number / len(names), (number + 1) / len(names))
            matrices[name] = source.vectors(name, describing)
    scans = [(matrices[name], partial(distances.pairwise, by)) for name, by in choice.parts]
    return ByVectors(
        scans, lambda picture: [*map(source.describe(names, picture).__getitem__, names)]
    )


def _summaries(
    collection: Collection,
    measure: Measure,
    queries: Ints,
    plan: Plan,
    on_progress: Progress = ignore,
) -> dict[tuple[str, str], Summary]:
    scores = score(
        collection,
        measure,
        queries,
        stages=plan.stages,
        relevances=plan.relevances,
        top=plan.top,
        on_progress=on_progress,
    )
    return {key: Summary(collection, found, key[1]) for key, found in scores.items()}


def _result(
    source: Source, summary: Summary, method: str, stage: str, relevance: str
) -> report.Result:
    return {
        "method": method,
        "stage": stage,
        "relevance": relevance,
        "macro": summary.macro(),
        "overall": summary.overall(),
        "types": summary.by_type(),
        "classes": summary.by_class(),
        "confusion": summary.confusion(),
        "worst": summary.worst(source.name_of),
    }


def _facts(
    source: Source, choice: Choice, ranker: Ranker, on_progress: Progress
) -> report.MethodFacts:
    block = next(source.collection.blocks(source.collection.sample(200), ["alone"]))
    seconds = timed(partial(ranker.measure, block)) / (len(block.queries) * len(block.candidates))
    return {
        "method": choice.name,
        "values": ranker.values,
        "describe_ms": round(1e3 * ranker.describing_seconds(source), 3),
        "compare_ms": round(1e6 * seconds, 4),
        "checks": ranker.checks(on_progress),
    }


def _robustness(
    source: Source, plan: Plan, choice: Choice, ranker: Ranker, name: str, on_progress: Progress
) -> list[report.Robustness]:
    """Degrade a sample of the queries, and leave the archive clean."""
    collection, levels = source.collection, DEGRADATIONS[name].levels
    queries = collection.balanced_sample(min(SPOILT_QUERIES, plan.queries))
    curves: dict[tuple[str, str], report.Robustness] = {}

    def pictures(step: int) -> Iterator[Pixels]:
        at_level = part(on_progress, step / len(levels), (step + 1) / len(levels))
        for position in counted(queries.tolist(), at_level):
            yield source.spoilt(position, name, levels[step])

    for step in range(len(levels)):
        measure = ranker.for_pictures(queries, pictures(step))
        for (stage, relevance), summary in _summaries(collection, measure, queries, plan).items():
            curve = curves.setdefault(
                (stage, relevance),
                {
                    "method": choice.name,
                    "stage": stage,
                    "relevance": relevance,
                    "degradation": name,
                    "queries": len(summary.scores.queries),
                    "levels": list(levels),
                    "precision": [],
                    "overall": [],
                    "types": {},
                },
            )
            curve["precision"].append(summary.macro()["measures"]["precision"])
            curve["overall"].append(summary.overall()["measures"]["precision"])
            for case_type, figures in summary.by_type().items():
                curve["types"].setdefault(case_type, []).append(figures["measures"]["precision"])
    return list(curves.values())


def _overall(results: Sequence[report.Result]) -> Iterator[report.Overall]:
    groups = defaultdict(list)
    for result in results:
        if result["method"] in ranking.CONFIGURATIONS:
            typed = [(name, figures) for name, figures in result["types"].items() if name]
            for case_type, figures in [("", result["macro"]), *typed]:
                groups[result["stage"], result["relevance"], case_type].append(figures)
    for (stage, relevance, case_type), seven in groups.items():
        if len(seven) == len(ranking.CONFIGURATIONS):
            curve = np.mean([figures["curve"] for figures in seven], axis=0).round(2).tolist()
            yield {
                "stage": stage,
                "relevance": relevance,
                "type": case_type,
                "value": round(fmean(curve), 2),
                "chance": seven[0]["measures"]["pap"]["chance"],
                "curve": curve,
                "chance_curve": seven[0]["chance_curve"],
            }
