import gzip
import io
from base64 import b64decode

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from retrieval.engine.imaging import NotAnImage, decode_key, limits, zips
from tests.support.dicom import zipped

# 96 × 64 black pixels with a red top left quarter, to be turned clockwise. We have no encoder.
HEIC = b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAaFtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAA"
    "AAAAAAAAADRpbG9jAAAAAERAAAIAAQAAAAABxQABAAAAAAAAAGcAAgAAAAACLAABAAAAAAAAACQAAAA4aWluZgAAAAAA"
    "AgAAABVpbmZlAgAAAAABAABodmMxAAAAABVpbmZlAgAAAQACAABFeGlmAAAAAA5waXRtAAAAAAABAAAA4GlwcnAAAADA"
    "aXBjbwAAAHhodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEAGEABDAH//wNwAAADAJAAAAMAAAMAHroCQGEAAQAr"
    "QgEBA3AAAAMAkAAAAwAAAwAeoDCBBZbqSSmubgIaDAgAAAMAyAAAAwAIQGIAAQAHRAHBcrAiQAAAABNjb2xybmNseAAB"
    "AA0ABoAAAAAUaXNwZQAAAAAAAABgAAAAQAAAABBwaXhpAAAAAAMICAgAAAAJaXJvdAMAAAAYaXBtYQAAAAAAAAABAAEF"
    "gQIDBIUAAAAaaXJlZgAAAAAAAAAOY2RzYwACAAEAAQAAAJNtZGF0AAAAYygBrxOAeSUTVEf//mCdv/aF6f/BoyWCqf/w"
    "aA+8uJv/EZ/OC+kv/fGUwwItxdzw2tZPtrLZyOvkjsVpBHCTdiCf3/YwtCmLlb3QfknQZGDQj//m99I8oj3/jv2xd//D"
    "5v4GrwAAAAZFeGlmAABNTQAqAAAACAABARIAAwAAAAEABgAAAAAAAA=="
)


def test_heic_is_read_upright():
    pixels = decode_key(HEIC)[0].pixels
    assert pixels.shape == (96, 64, 3)
    assert_allclose([pixels[20, 50], pixels[20, 10]], [(220, 30, 30), (0, 0, 0)], atol=8)


def test_avif_is_read():
    Image.new("RGB", (40, 30), (220, 30, 30)).save(file := io.BytesIO(), "AVIF")
    frame, header = decode_key(file.getvalue())
    assert header.format == "AVIF"
    assert_allclose(frame.pixels, np.full((30, 40, 3), (220, 30, 30)), atol=8)


def test_a_truncated_heic_is_called_so():
    with pytest.raises(limits.Damaged, match="HEIC"):
        decode_key(HEIC[:60])


@pytest.mark.parametrize(
    ("start", "name"),
    [
        (b"\0\0\0\x18ftypmp42", "MP4 video"),
        (b"\0\0\0\x14ftypqt  ", "QuickTime video"),
        (b"RIFF\0\0\0\0AVI LIST", "AVI video"),
        (b"\x1a\x45\xdf\xa3", "WebM"),
        (b"\0\0\x01\xba", "MPEG video"),
        (b"%PDF-1.7", "PDF"),
        (b"\x5c\x01\0\0", "Analyze"),
        (b"RIFF\0\0\0\0WAVE", "not an image"),
        (gzip.compress(b"notes", mtime=0), "not an image"),
    ],
)
def test_what_is_not_read_is_refused_by_name(start, name):
    with pytest.raises(NotAnImage, match=name):
        decode_key(start + bytes(400))


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_zip_names_without_the_flag(encoding):
    name = "méningiome.png".encode(encoding)
    data = zipped({"X" * len(name): b"pixels"}).replace(b"X" * len(name), name)
    (member,) = zips.members(zips.open_zip(io.BytesIO(data)))
    with member.open() as file:
        assert (member.name, file.read()) == ("méningiome.png", b"pixels")
