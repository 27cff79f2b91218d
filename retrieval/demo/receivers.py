from typing import Any

from retrieval.archive import cases as writes
from retrieval.models import Case, State


def make_way_for_real_cases(cases: list[Case], **_: Any) -> None:
    """Withdraw the demo when the first real case is published. Nobody's work on it is lost."""
    real = [case.pk for case in cases if case.state == State.PUBLISHED and not case.synthetic]
    published = Case.objects.published()
    demo = published.filter(synthetic=True)
    if (
        real
        and demo.exists()
        and not published.filter(synthetic=False).exclude(pk__in=real).exists()
    ):
        for case in demo:
            with writes.editing(case, by=None, action="withdrawn to make way for real cases"):
                case.state = State.WITHDRAWN
