import hashlib

from django.contrib.auth.models import AbstractUser
from django.db import models

from queueadmin import clock


class User(AbstractUser):
    """A superuser holds every role on every cluster. An auditor reads everything and changes nothing."""

    is_auditor = models.BooleanField(default=False)

    @property
    def sees_everything(self) -> bool:
        return self.is_superuser or self.is_auditor


class Token(models.Model):
    """Only the digest is stored. The secret is random and long, so a fast hash is enough."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    read_only = models.BooleanField(default=False)
    created = models.DateTimeField(default=clock.now)
    expires = models.DateTimeField()
    revoked = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def usable(self) -> bool:
        return self.revoked is None and self.expires > clock.now() and self.user.is_active

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()
