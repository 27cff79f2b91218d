from django.db import models

from cbir_site.models import User


class AuditEntry(models.Model):
    """Who published, withdrew, exported or erased what. It outlives the case, so holds no text."""

    at = models.DateTimeField(auto_now_add=True, db_index=True)
    #: Nobody means the operator, at the command line.
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    action = models.CharField(max_length=40)
    case_token = models.UUIDField(null=True, blank=True)
    detail = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["-at", "-pk"]
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return self.action
