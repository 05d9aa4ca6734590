"""Celery, set up alike on both brokers. A message is only a wake-up that nobody trusts.

Celery and SQLAlchemy are imported late: most commands need neither, and they take half of a start.
"""

from __future__ import annotations

import logging
import sqlite3
import ssl
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runner import SetupError
from runner.text import is_address

if TYPE_CHECKING:
    from celery import Celery

logger = logging.getLogger(__name__)

EMBEDDED = "sqla+sqlite:///"


def embedded_url(file: Path) -> str:
    from sqlalchemy import URL

    return f"sqla+{URL.create('sqlite', database=str(file))}"


def create_app(url: str) -> Celery:
    from celery import Celery

    app = Celery("pirboard", set_as_current=False, fixups=[])
    app.conf.update(
        broker_url=url,
        broker_transport_options=transport_options(url),
        broker_use_ssl=tls_options(url),
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        task_acks_late=True,
        task_ignore_result=True,
        task_publish_retry=False,  # the scheduler republishes, so a page need not wait
        task_reject_on_worker_lost=False,  # leases retry, and unlike Celery they count
        worker_cancel_long_running_tasks_on_connection_loss=False,  # a job outlives the broker
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
    )
    return app


def transport_options(url: str) -> dict[str, object]:
    if url.startswith(EMBEDDED):
        from kombu.transport.sqlalchemy import Transport
        from sqlalchemy import NullPool

        # As a transport option this would reach create_engine(), which refuses it.
        Transport.polling_interval = 0.1
        # kombu never closes its sessions, so a pool would run dry, and be shared with forks.
        return {"connect_args": {"timeout": 30}, "poolclass": NullPool}
    if is_address(url, "redis", "rediss"):
        return {"visibility_timeout": 24 * 3600, "socket_timeout": 5, "socket_connect_timeout": 2}
    raise SetupError(
        "BROKER_URL must look like redis://:password@host:6379/0, "
        "with any special character of the password percent-encoded."
    )


def tls_options(url: str) -> dict[str, object]:
    """With no options, kombu would accept any certificate."""
    from kombu.utils.url import parse_url

    if not is_address(url, "rediss"):
        return {}
    try:
        return {"ssl_cert_reqs": ssl.CERT_REQUIRED, **parse_url(url).get("ssl", {})}
    except KeyError:
        raise SetupError("ssl_cert_reqs in BROKER_URL must be required or none.") from None


def declare(app: Celery, queue: str) -> int:
    """Create the queue if need be, and count its waiting messages."""
    with channel(app) as opened:
        return int(opened.queue_declare(queue).message_count)


def reach(app: Celery) -> None:
    with channel(app):
        pass


@contextmanager
def channel(app: Celery) -> Iterator[Any]:
    with app.connection_for_write() as connection:
        try:
            connection.ensure_connection(max_retries=0)
            yield connection.default_channel
        except Exception as error:  # each transport has its own
            raise SetupError(f"Cannot reach the broker at {connection.as_uri()}: {error}") from None


def prune(url: str) -> None:
    """Delete delivered messages, which kombu's SQLite transport only hides."""
    if url.startswith(EMBEDDED):
        from sqlalchemy import make_url

        file = str(make_url(url.removeprefix("sqla+")).database)
        with closing(sqlite3.connect(file, timeout=30)) as db, db:
            if db.execute("PRAGMA table_info(kombu_message)").fetchone():  # made on first use
                db.execute("DELETE FROM kombu_message WHERE NOT visible")


@contextmanager
def logged_not_raised() -> Iterator[None]:
    """Log a SetupError in one line, for background work that is tried again anyway."""
    try:
        yield
    except SetupError as error:
        logger.warning("%s", error)


def consume(app: Celery, queues: list[str], threads: int) -> None:
    # Containers run as root, and Celery's long warning about it would bury the sign-in link.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
    # Threads, since they only wait for test processes, and must agree on who has which card.
    pool = ["--pool=threads", f"--concurrency={threads}", f"--queues={','.join(queues)}"]
    app.worker_main(["--quiet", "worker", *quiet, *pool])
