from typing import Any

from django.apps import AppConfig

from retrieval.archive import changes, images
from retrieval.models import Image


def destroy_files(instance: Image, **_: Any) -> None:
    images.release(instance)


def announce_vocabulary(**_: Any) -> None:
    changes.bump("vocabulary")


def add_built_in_vocabulary(sender: AppConfig, **_: Any) -> None:
    if sender.label == "retrieval":
        from retrieval.archive.vocabulary import built_in

        built_in.install()
