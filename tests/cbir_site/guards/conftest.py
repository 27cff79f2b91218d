import pytest

from tests.support.forms import Browser


@pytest.fixture
def browser(db):
    return Browser
