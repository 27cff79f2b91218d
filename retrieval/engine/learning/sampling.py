"""Choosing and weighting examples, so that no patient or class drowns the others."""

import numpy as np

from retrieval.engine.types import Floats, Ints

FOLDS = 5


def turns(groups: Ints) -> Ints:
    """Return how many earlier entries each one shares its group with."""
    order = np.argsort(groups, kind="stable")
    ascending = groups[order]
    return (np.arange(len(order)) - np.searchsorted(ascending, ascending))[np.argsort(order)]


def balanced(patients: Ints, classes: Ints, limit: int) -> Ints:
    """Return up to `limit` positions, taking the classes in turn, and within each its patients."""
    order = np.random.default_rng(0).permutation(len(patients))
    for groups in (patients, classes):
        order = order[np.argsort(turns(groups[order]), kind="stable")]
    return np.sort(order[:limit])


def folds(patients: Ints, classes: Ints) -> Ints:
    """Return each image's fold. Patients are dealt out class by class, the same way every time."""
    _, firsts, patient = np.unique(patients, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(0).permutation(np.sort(firsts))
    dealt = shuffled[np.argsort(classes[shuffled], kind="stable")]
    fold = np.empty(len(dealt), np.int64)
    fold[patient[dealt]] = np.arange(len(dealt)) % FOLDS
    return fold[patient]


def weights(patients: Ints, classes: Ints) -> Floats:
    """Return weights that sum to 1, evenly over the classes.

    A patient's n slices are near copies, and count as √n.
    """
    _, patient, counts = np.unique(patients, return_inverse=True, return_counts=True)
    _, kind = np.unique(classes, return_inverse=True)
    each = counts[patient] ** -0.5
    each /= np.bincount(kind, each)[kind]
    return np.asarray(each / each.sum(), np.float32)


def patients_in(patients: Ints, classes: Ints) -> tuple[Ints, Ints]:
    """Return each class, and how many patients it has."""
    return np.unique(np.unique(np.c_[classes, patients], axis=0)[:, 0], return_counts=True)
