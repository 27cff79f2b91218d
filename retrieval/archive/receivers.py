from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_delete, post_migrate, post_save
from django.dispatch import receiver

from retrieval.archive import changes, images
from retrieval.models import Diagnosis, Image, ImageType


@receiver(post_delete, sender=Image)
def destroy_files(instance: Image, **_: Any) -> None:
    images.release(instance)


@receiver([post_save, post_delete], sender=ImageType)
@receiver([post_save, post_delete], sender=Diagnosis)
def announce_vocabulary(**_: Any) -> None:
    changes.bump("vocabulary")


@receiver(post_migrate)
def add_built_in_vocabulary(sender: AppConfig, **_: Any) -> None:
    if sender.label == "retrieval":
        from retrieval.archive.vocabulary import built_in

        built_in.install()
