"""Files in, de-identified frames out; and the one way in which a frame is shown and stored."""

from retrieval.engine.imaging.decoding import Decoded, decode, decode_key, key_index, open_image
from retrieval.engine.imaging.display import Levels, levels, render, shrink, thumbnail, to_png
from retrieval.engine.imaging.formats import EXTENSIONS
from retrieval.engine.imaging.frames import Display, Frame
from retrieval.engine.imaging.header import Header
from retrieval.engine.imaging.limits import NotAnImage
from retrieval.engine.imaging.packing import pack, unpack
from retrieval.engine.imaging.placement import Placement

__all__ = [
    "EXTENSIONS",
    "Decoded",
    "Display",
    "Frame",
    "Header",
    "Levels",
    "NotAnImage",
    "Placement",
    "decode",
    "decode_key",
    "key_index",
    "levels",
    "open_image",
    "pack",
    "render",
    "shrink",
    "thumbnail",
    "to_png",
    "unpack",
]
