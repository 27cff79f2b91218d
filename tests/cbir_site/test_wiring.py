import re

import pytest
from django.conf import settings
from django.utils.module_loading import import_string

from cbir_site import wiring
from tests.support.services import ROOT

NAMES = sorted(set(re.findall(r"'(\w+(?:\.\w+){2,})'", repr(vars(wiring)))))


@pytest.mark.parametrize("name", NAMES)
def test_each_name_leads_somewhere(name):
    assert import_string(name)


def test_every_receiver_is_wired():
    assert len(NAMES) > len(settings.JOB_KINDS)
    for pattern in ("retrieval/*/receivers.py", "teaching/*/receivers.py"):
        for path in ROOT.glob(pattern):
            module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            functions = re.findall(r"^def ([a-z]\w*)", path.read_text("utf-8"), re.MULTILINE)
            assert {f"{module}.{name}" for name in functions} <= set(NAMES)
