from collections.abc import Callable


class Placement:
    """Where on its host a job runs. This base class stands for a job with no card of its own."""

    def variables(self) -> dict[str, str]:
        return {}

    def take_card(self, cancelled: Callable[[], bool]) -> None:
        """Wait until no other job uses the card, and keep it so, uncapped, until this one ends."""


ANYWHERE = Placement()
