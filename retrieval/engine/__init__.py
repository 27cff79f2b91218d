"""Imaging, descriptors, ranking, learning and metrics. No Django: arrays in, arrays out."""

from retrieval.engine import libraries

libraries.prepare()
