import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from retrieval import index
from retrieval.archive import features, images
from retrieval.models import Image, Vector


def overwrite(path, data):
    with default_storage.open(path, "wb") as file:
        file.write(data)


def vectors():
    rows = Vector.objects.values_list("content", "region", "descriptor", "data")
    return {row[:3]: bytes(row[3]) for row in rows}


def test_thumbnails_and_vectors_are_repaired_and_a_dry_run_only_tells(archive, capsys):
    first, second, third = Image.objects.all()[:3]
    features.fill([third], [features.of_descriptor("lbp")])
    thumbnails = {image: images.read(image.thumbnail_path) for image in (first, second)}
    sound = vectors()
    default_storage.delete(first.thumbnail_path)
    overwrite(second.thumbnail_path, b"rubbish")
    whole = Vector.objects.filter(region="")
    whole.filter(content=first.content, descriptor="shape").delete()
    whole.filter(content=second.content, descriptor="shape").update(data=b"short")
    for vector in whole.filter(content=third.content, descriptor__in=["texture", "lbp"]):
        vector.data = bytes(len(vector.data))
        vector.save()
    damaged, texture = vectors(), features.of_descriptor("texture")
    assert not index.current().vectors(texture).matrix.any(axis=1).all()

    with pytest.raises(CommandError, match="without --dry-run"):
        call_command("verify", "--dry-run")
    said = capsys.readouterr().err
    assert all(x in said for x in ("thumbnails: 2", "missing vectors: 1", "wrong vectors: 3"))
    assert vectors() == damaged

    call_command("verify")
    assert vectors() == sound
    assert all(images.read(image.thumbnail_path) == was for image, was in thumbnails.items())
    assert index.current().vectors(texture).matrix.any(axis=1).all()
    call_command("verify", "--dry-run")


def test_a_sound_file_of_another_image_fails_its_checksum(archive, capsys):
    first, second = Image.objects.all()[:2]
    overwrite(first.pixels_path, images.read(second.pixels_path))
    with pytest.raises(CommandError, match="1 of 12"):
        call_command("verify", "--quick")
    said = capsys.readouterr().err
    assert str(first.case.token) in said and "checksum" in said
