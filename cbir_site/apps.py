from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate

from cbir_site import caseless


def _create_groups(using: str, **_: object) -> None:
    from django.contrib.auth.models import Group

    from cbir_site.models import Role

    for role in Role:
        Group.objects.using(using).get_or_create(name=role.value)


class SiteConfig(AppConfig):
    name = "cbir_site"
    verbose_name = "People"

    def ready(self) -> None:
        caseless.register_lookups()
        connection_created.connect(caseless.prepare)
        post_migrate.connect(_create_groups, sender=self)
