"""Loading ahead what the first search would otherwise wait for."""

import numpy as np

from retrieval import index
from retrieval.engine import distances, imaging
from retrieval.engine.descriptors import kernels
from retrieval.index.probe import Probe
from retrieval.search import service


def warm_up() -> None:
    """Load the index, the model and the compiled kernels."""
    noise = np.random.default_rng(0).integers(0, 256, (256, 256), np.uint8)
    probe = Probe.of_frame(imaging.Frame(noise))
    service.read(probe, user=None)
    service.search(probe, user=None, explain=True)
    index.current().texts.containing("lesion")
    distances.compile_all()
    kernels.compile_all()
