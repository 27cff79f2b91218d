"""Settings under which a job of the kind "hang" never ends, and is soon given up."""

import time
from datetime import timedelta

from cbir_site.hooks import JobKind
from cbir_site.settings import *  # noqa: F403
from cbir_site.settings import JOB_KINDS

JOB_KINDS["hang"] = JobKind(f"{__name__}.hang", "Hang", timedelta(hours=1), timedelta(seconds=1))


def hang(job):
    time.sleep(3600)
