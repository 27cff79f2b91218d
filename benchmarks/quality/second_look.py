"""How many flipped labels the second-look queue finds: `python -m benchmarks.quality.second_look`.

It works on the archive in LOOKALIKE_DATA_DIR and rolls every change back. The database is locked
meanwhile, so give it a copy.
"""

import os
import random
from collections import Counter, defaultdict
from typing import Any

import django

FLIPPED_SHARE = 0.05
ROUNDS = 10

#: By case id and field, the other values that the field has within the case's type.
Flippable = dict[int, dict[str, list[Any]]]


def alternatives() -> Flippable:
    from retrieval.models import Case

    cases = list(Case.objects.published().order_by("pk"))
    found: Flippable = {}
    for field in ("pathology", "diagnosis_id"):
        labelled = [case for case in cases if getattr(case, field)]
        values = defaultdict(set)
        for case in labelled:
            values[case.type_id].add(getattr(case, field))
        for case in labelled:
            if others := sorted(values[case.type_id] - {getattr(case, field)}):
                found.setdefault(case.pk, {})[field] = others
    return found


def one_round(flippable: Flippable, seed: int) -> list[tuple[str, float]]:
    """Flip one label of each of some cases, refit, and return their places in the queue."""
    from django.db import transaction

    from retrieval import index
    from retrieval.archive import cases
    from retrieval.curation import second_look
    from retrieval.learning import training
    from retrieval.models import Case

    chance = random.Random(seed)
    chosen = chance.sample(sorted(flippable), round(FLIPPED_SHARE * len(flippable)))
    flipped = list(Case.objects.filter(pk__in=chosen).order_by("pk"))
    kinds = {}
    with transaction.atomic():
        for case in flipped:
            field, others = chance.choice(list(flippable[case.pk].items()))
            kinds[case.pk] = f"{case.type}, {field.removesuffix('_id')}"
            with cases.editing(case, by=None):
                setattr(case, field, chance.choice(others))
        training.refit()
        places = {doubt.case_id: place for place, doubt in enumerate(second_look.queue() or [], 1)}
        transaction.set_rollback(True)
    index.forget()
    return [(kind, places.get(pk, float("inf"))) for pk, kind in kinds.items()]


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cbir_site.settings")
    django.setup()
    from retrieval.curation import second_look
    from retrieval.learning import doubts, training

    training.refit()
    if (unflipped := second_look.queue()) is None:
        raise SystemExit("This needs an archive that the learned search has been fitted to.")
    flippable = alternatives()
    tenth = len(flippable) // 10
    results = [result for seed in range(ROUNDS) for result in one_round(flippable, seed)]
    results += [("all", place) for _, place in results]
    print(f"{len(flippable)} cases can be flipped; with none flipped, {len(unflipped)} are queued.")
    print(
        f"\n| Label | Flipped | In the first {tenth} | Anywhere in the queue |\n|---|---|---|---|"
    )
    for kind, count in Counter(kind for kind, _ in results).items():
        places = [place for other, place in results if other == kind]
        found = [sum(place <= end for place in places) for end in (tenth, doubts.MOST_DOUBTS)]
        print(f"| {kind} | {count} |", *(f"{n} ({n / count:.0%}) |" for n in found))


if __name__ == "__main__":
    main()
