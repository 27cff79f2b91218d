import pytest

_ids = []


def rule(user):
    return _ids


@pytest.fixture
def withheld(settings):
    """A list of the ids of cases to keep from every student."""
    settings.WITHHOLDING_RULES = [*settings.WITHHOLDING_RULES, f"{__name__}.rule"]
    yield _ids
    _ids.clear()
