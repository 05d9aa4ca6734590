from threading import Event, Thread

import pytest
from django.core.cache import cache

from dashboard.scheduler import Chore, report_health
from runner import SetupError
from tests.support.system import eventually

pytestmark = pytest.mark.django_db(transaction=True)


def test_health_names_the_part_that_is_down(client):
    cache.clear()
    assert client.get("/health/database/").json() == {"database": "ok"}
    down = client.get("/health/")
    assert (down.status_code, "not running" in down.json()["scheduler"]) == (503, True)
    report_health([])
    assert client.get("/health/").status_code == 200


def test_it_names_each_chore_that_hangs_or_keeps_crashing(client):
    gate = Event()

    def hangs():
        gate.wait()

    def crashes():
        raise ValueError

    def lacks_the_broker():
        raise SetupError("No broker.")

    hung, *others = chores = [Chore(w, 0, patience=1) for w in (hangs, crashes, lacks_the_broker)]
    (thread := Thread(target=hung.do_round)).start()
    eventually(lambda: all(chore.is_stuck for chore in chores))
    for chore in others:
        chore.do_round()
    report_health(chores)
    gate.set()
    thread.join()
    answer = client.get("/health/")
    assert (answer.status_code, ": hangs, crashes." in answer.json()["scheduler"]) == (503, True)
    report_health([hung])
    assert client.get("/health/").status_code == 200
