"""One view of a report, for the page: a meaning of relevant, a stage, an average and a method."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlencode

from django.utils.safestring import SafeString

from cbir_site.models import User
from retrieval.engine.evaluation import report as shapes
from retrieval.engine.evaluation.degradations import DEGRADATIONS
from retrieval.engine.evaluation.summary import WORST_KEPT, class_name
from retrieval.lab import wording
from retrieval.models import Case, Image
from retrieval.viewing import charts

MOST_LINES = 9
MOST_CONFUSED = 12
_CLASSES, _QUERIES, _TYPE = "classes", "queries", "type:"


class Switch(NamedTuple):
    """One of the page's choices: each option's title, its link and whether it is chosen."""

    label: str
    links: list[tuple[str, str, bool]]


class Line(NamedTuple):
    """A row of a table of figures."""

    name: str
    note: str
    figures: list[shapes.Figure | None]


class Presentation:
    def __init__(self, report: shapes.Report, asked: Mapping[str, str], user: User) -> None:
        self.report, self.user = report, user
        self.switches: list[Switch] = []

        def switch(name: str, label: str, options: dict[str, str]) -> str:
            chosen = asked[name] if asked.get(name) in options else next(iter(options))
            links = [
                (title, "?" + urlencode({**asked, name: value}), value == chosen)
                for value, title in options.items()
            ]
            self.switches.append(Switch(label, links))
            return chosen

        found = report["results"]
        relevances = _offered(wording.RELEVANCES, (one["relevance"] for one in found))
        self.relevance = switch("relevance", "Relevant means", relevances)
        self.of_any_stage = found = [one for one in found if one["relevance"] == self.relevance]
        self.stages = _offered(wording.STAGES, (one["stage"] for one in found))
        self.stage = switch("stage", "Strainers", self.stages)
        found = [one for one in found if one["stage"] == self.stage]
        types = {_TYPE + name: name for name in sorted(found[0]["types"]) if name}
        averages = {_CLASSES: "All classes", _QUERIES: "All queries"}
        self.average = switch("average", "Mean of", averages | (types if len(types) > 1 else {}))

        self.figures = {one["method"]: each for one in found if (each := self._averaged(one))}
        self.baseline = next(iter(self.figures.values()))
        self.leaders = sorted(self.figures, key=self._precision, reverse=True)[:MOST_LINES]
        self.method = asked["method"] if asked.get("method") in self.figures else self.leaders[0]
        self.result = next(one for one in found if one["method"] == self.method)
        self.titles = wording.measure_titles(report["top"], by_query=self.average == _QUERIES)
        self.class_titles = wording.measure_titles(report["top"])

    def lines(self) -> list[Line]:
        return [
            Line(method, wording.method_title(method), self._columns(figures))
            for method, figures in self.figures.items()
        ]

    def chances(self) -> list[float]:
        return [self.baseline["measures"][name]["chance"] for name in self.titles]

    def is_trivial(self) -> bool:
        return self.baseline["measures"]["precision"]["chance"] == 100

    def oap(self) -> shapes.Overall | None:
        for oap in self.report["oap"]:
            average = _TYPE + oap["type"] if oap["type"] else _CLASSES
            if (oap["stage"], oap["relevance"], average) == (
                self.stage,
                self.relevance,
                self.average,
            ):
                return oap
        return None

    def precision_recall(self) -> SafeString:
        levels = self.report["recall_levels"]
        series = [
            charts.Series(name, levels, self.figures[name]["curve"]) for name in self._drawn()
        ]
        series.append(charts.Series("chance", levels, self.baseline["chance_curve"], dashed=True))
        return charts.lines(
            "Precision at each level of recall",
            series,
            x_label="Recall (%)",
            y_label="Precision (%)",
            x_range=(0, 100),
        )

    def bars(self) -> SafeString:
        figures = {name: self.figures[name]["measures"]["precision"] for name in self.leaders}
        return charts.bars(
            f"{self.titles['precision']}, with its 95% interval",
            [
                charts.Bar(name, f["value"], reference=f["chance"], interval=(f["low"], f["high"]))
                for name, f in figures.items()
            ],
        )

    def by_stage(self) -> list[Line]:
        """Return each method's precision after each stage of strainers."""
        precision = {
            (one["method"], one["stage"]): figures["measures"]["precision"]
            for one in self.of_any_stage
            if (figures := self._averaged(one))
        }
        return [
            Line(method, "", [precision.get((method, stage)) for stage in self.stages])
            for method in self.figures
        ]

    def robustness(self) -> list[SafeString]:
        drawn = []
        for name, degradation in DEGRADATIONS.items():
            here = (name, self.stage, self.relevance)
            curves = {
                one["method"]: one
                for one in self.report["robustness"]
                if (one["degradation"], one["stage"], one["relevance"]) == here
            }
            points = {method: self._along(curve) for method, curve in curves.items()}
            if not points.get(self.method):
                continue
            levels = curves[self.method]["levels"]
            series = [
                charts.Series(method, levels, [figure["value"] for figure in points[method]])
                for method in self._drawn()
            ]
            chance = [figure["chance"] for figure in points[self.method]]
            drawn.append(
                charts.lines(
                    degradation.title,
                    [*series, charts.Series("chance", levels, chance, dashed=True)],
                    x_label=degradation.axis,
                    y_label=f"{self.titles['precision']} (%)",
                    x_ticks={level: f"{level:g}" for level in levels},
                )
            )
        return drawn

    def by_class(self) -> list[Line]:
        return [
            Line(name, f"{one['queries']:,} / {one['patients']:,}", self._columns(one))
            for name, one in self._classes.items()
        ]

    def confusion(self) -> SafeString:
        """The classes with most patients get a row and a column; other answers share a column."""
        largest = sorted(self._classes, key=lambda name: -self._classes[name]["patients"])
        truths = sorted(largest[:MOST_CONFUSED])
        counts: Counter[tuple[str, str]] = Counter()
        for cell in self.result["confusion"]:
            answer = cell["answer"] if cell["answer"] in truths else ""
            counts[cell["truth"], answer] += cell["queries"]
        answers = [*truths, ""] if any(counts[truth, ""] for truth in truths) else truths
        labels = [self._classes[name]["label"] if name else "other" for name in answers]
        if len(set(labels)) < len(labels):  # two types share a label
            labels = [name or "other" for name in answers]
        return charts.matrix(
            "The class of each query's first hit",
            labels[: len(truths)],
            labels,
            [[counts[truth, answer] for answer in answers] for truth in truths],
            row_title="Query",
            column_title="First hit",
        )

    def worst(self) -> list[dict[str, object]]:
        """Return the worst queries and their first hits, without images that have since gone."""
        misses = [miss for miss in self.result["worst"] if miss["query"]["label"] in self._classes]
        misses = misses[:WORST_KEPT]
        tokens = [shown["image"] for miss in misses for shown in (miss["query"], *miss["hits"])]
        visible = Image.objects.filter(
            token__in=tokens, case__in=Case.objects.visible_to(self.user)
        )
        images = {str(image.token): image for image in visible.select_related("case")}
        return [
            {
                "average_precision": miss["average_precision"],
                "tiles": [
                    {
                        "image": images.get(shown["image"]),
                        "label": shown["label"],
                        "relevant": shown["label"] == miss["query"]["label"],
                    }
                    for shown in (miss["query"], *miss["hits"])
                ],
            }
            for miss in misses
        ]

    @cached_property
    def _classes(self) -> dict[str, shapes.ClassFigures]:
        return {
            class_name(one["type"], one["label"]): one
            for one in self.result["classes"]
            if self.average in (_CLASSES, _QUERIES, _TYPE + one["type"])
        }

    def _averaged(self, result: shapes.Result) -> shapes.Figures | None:
        whole = {_CLASSES: result["macro"], _QUERIES: result["overall"]}
        return whole.get(self.average) or result["types"].get(self.average.removeprefix(_TYPE))

    def _along(self, curve: shapes.Robustness) -> list[shapes.Figure]:
        whole = {_CLASSES: curve["precision"], _QUERIES: curve["overall"]}
        return whole.get(self.average) or curve["types"].get(self.average.removeprefix(_TYPE), [])

    def _columns(self, figures: shapes.Figures) -> list[shapes.Figure | None]:
        return [figures["measures"][name] for name in self.titles]

    def _precision(self, method: str) -> float:
        return self.figures[method]["measures"]["precision"]["value"]

    def _drawn(self) -> list[str]:
        """The leaders and the chosen method, in the run's order so that they keep their colours."""
        return [name for name in self.figures if name in self.leaders or name == self.method]


def _offered(titles: dict[str, str], present: Iterable[str]) -> dict[str, str]:
    names = set(present)
    return {name: title for name, title in titles.items() if name in names}
