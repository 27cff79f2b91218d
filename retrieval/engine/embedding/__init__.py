"""DINOv2 on ONNX Runtime: from a display image to a token for each of its patches."""

from retrieval.engine.embedding.cache import keeping_views
from retrieval.engine.embedding.model import fetch, identity, is_at_hand, name
from retrieval.engine.embedding.spool import Spool
from retrieval.engine.embedding.views import View, close_up, view_of

__all__ = [
    "Spool",
    "View",
    "close_up",
    "fetch",
    "identity",
    "is_at_hand",
    "keeping_views",
    "name",
    "view_of",
]
