from dashboard.runs import chores


def test_health_names_the_part_that_is_down(client, db):
    assert client.get("/health/database/").json() == {"database": "ok"}
    down = client.get("/health/")
    assert (down.status_code, "not running" in down.json()["scheduler"]) == (503, True)
    chores.recover_lost_jobs()
    assert client.get("/health/").status_code == 200
