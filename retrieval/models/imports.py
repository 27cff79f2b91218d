"""What an import remembers, so that importing again can tell its changes from other people's."""

from django.db import models

from retrieval.models.cases import Case


class ImportRecord(models.Model):
    """Holds digests only: text that someone later removes from the case does not live on here."""

    case = models.OneToOneField(Case, models.CASCADE, related_name="import_record")
    #: For each field, digests of what the manifest said and of what the case then held.
    fields = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"import of case {self.case_id}"


class ColumnMapping(models.Model):
    """How someone last said that a table's headings are to be read."""

    #: Keyed hashes stand for the headings, since a table without any has data in their place.
    table = models.CharField(max_length=32, unique=True)
    columns = models.JSONField()
    at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.table
