"""Each is sent inside the transaction that makes the change."""

from django.dispatch import Signal

#: Sent with `cases` after they are created or edited, and before they are erased.
cases_changed = Signal()
#: Sent with `cases` before they are erased, so that other apps can drop what they copied.
cases_erasing = Signal()
#: Sent with the `names` of diagnoses that were erased, so that other apps drop their copies.
terms_erased = Signal()
