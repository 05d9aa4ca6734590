from pirboard.dashboard.catalog.models import Repository


def catch_up(repository: Repository) -> None:
    """Read the commits that are new since the last call."""
