from django.apps import AppConfig
from django.conf import settings
from django.core import checks
from django.utils.module_loading import import_string

from cbir_site import caseless


class SiteConfig(AppConfig):
    name = "cbir_site"

    def ready(self) -> None:
        caseless.register_lookups()
        for receiver in settings.RECEIVERS:
            receiver.connect()
        for name, tags in settings.SYSTEM_CHECKS.items():
            checks.register(import_string(name), *tags)
