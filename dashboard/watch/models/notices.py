from django.conf import settings
from django.db import models
from django.utils import timezone

from dashboard.messages import MessageField, MessagesField


class Address(models.Model):
    name = models.CharField(max_length=100, unique=True)
    url = models.TextField()  # Apprise's. It holds a secret, so it is never shown again
    service = models.CharField(max_length=100)
    language = models.CharField(max_length=10, choices=settings.LANGUAGES, default="en")
    created_at = models.DateTimeField(default=timezone.now)  # it hears of nothing earlier

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "addresses"

    def __str__(self) -> str:
        return self.name


class Notice(models.Model):
    """What is said about one event."""

    key = models.CharField(max_length=100, unique=True)  # names the event, so it is said once
    title = MessageField()
    lines = MessagesField()
    path = models.TextField()  # of the page about it
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.key


class Delivery(models.Model):
    notice = models.ForeignKey(Notice, models.CASCADE, related_name="deliveries", db_index=False)
    address = models.ForeignKey(Address, models.CASCADE, related_name="deliveries")
    attempts = models.PositiveIntegerField(default=0)
    # Null once it has been sent, or given up.
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    sent_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "deliveries"
        constraints = [models.UniqueConstraint(fields=["notice", "address"], name="one_delivery")]

    def __str__(self) -> str:
        return f"{self.notice} to {self.address}"
