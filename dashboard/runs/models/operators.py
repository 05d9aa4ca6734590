"""The operators that each test's programs held."""

from django.db import models

from dashboard.catalog.models import Test


class OperatorSet(models.Model):
    """Stored once, for all the tests that hold just these operators."""

    digest = models.CharField(max_length=32, unique=True)
    # Each name has a space before it, and after it one of the marks below.
    text = models.TextField()

    MARKS = {True: "+", False: "-", None: "?"}  # whether prim has a rule for the operator

    def __str__(self) -> str:
        return self.text

    @classmethod
    def text_of(cls, operators: dict[str, bool | None]) -> str:
        return "".join(f" {name}{cls.MARKS[operators[name]]}" for name in sorted(operators))

    @classmethod
    def parse(cls, text: str) -> dict[str, bool | None]:
        meanings = {mark: meaning for meaning, mark in cls.MARKS.items()}
        return {word[:-1]: meanings[word[-1]] for word in text.split()}

    @classmethod
    def seen_among(cls, names: set[str]) -> set[str]:
        """Those of the names that some program has held."""
        words = "".join(cls.objects.values_list("text", flat=True)).split() if names else []
        return names & {word[:-1] for word in set(words)}

    @classmethod
    def holding(cls, name: str) -> "models.QuerySet[OperatorSet]":
        """The sets that have the operator or its gradient."""
        words = (f" {name}{end}{mark}" for end in ("", "_grad") for mark in cls.MARKS.values())
        return cls.objects.filter(
            models.Q(*(("text__contains", w) for w in words), _connector="OR")
        )


class OperatorUse(models.Model):
    """A test's operators in one mode, from the latest commit of the branch that ran it."""

    test = models.ForeignKey(Test, models.CASCADE, related_name="operator_uses", db_index=False)
    mode = models.CharField(max_length=40)
    operators = models.ForeignKey(OperatorSet, models.PROTECT, related_name="uses", db_index=False)
    depth = models.PositiveIntegerField()  # of the commit
    job_number = models.PositiveBigIntegerField()  # so that one job's variants add up

    class Meta:
        constraints = [models.UniqueConstraint(fields=["test", "mode"], name="one_operator_use")]
        indexes = [models.Index(fields=["operators", "mode", "test"], name="use_by_operators")]

    def __str__(self) -> str:
        return f"{self.mode}:{self.operators}"
