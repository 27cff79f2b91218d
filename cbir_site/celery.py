"""The Celery app: `celery -A cbir_site worker`. Used only when REDIS_URL is set."""

import os

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cbir_site.settings")

app = Celery("lookalike", include=["retrieval.tasks"])
app.conf.update(
    broker_url=settings.REDIS_URL,
    task_default_queue="lookalike",  # the Redis server may have other users
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_proc_alive_timeout=60,  # the default, 4 s, kills new processes on a busy machine
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,  # a worker waits for Redis for as long as it takes
    control_exchange="lookalike",
    event_exchange="lookalike.events",
    task_acks_late=True,  # or a busy process reserves its next task ahead of a more urgent one
    CELERY_DB_REUSE_MAX=1000,  # tasks for each database connection; the default is one
)
