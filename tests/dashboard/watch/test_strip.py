from dashboard.watch import chores
from tests.support.world import collection, result


def test_each_commit_shows_what_ran_there_and_nothing_else(watched, maintainer):
    watched.commit()
    watched.commit(imports=False), watched.measure()
    watched.commit(imports=True), watched.measure()
    watched.commit(test_x="fail: boom"), watched.settle()
    watched.world.run(result("test_y", "fail"), paddle="2.6.2")
    chores.tally_commits()
    rows = maintainer.get("/api/v1/commits").json()["items"]
    assert [(row["pr"], row["states"]["pir"], row["import_errors"]) for row in rows[:4]] == [
        (5, {"migrated": 1, "broken": 1}, 0),
        (4, {"migrated": 2}, 0),
        (3, {}, 1),
        (2, {}, 0),
    ]
    assert [row["pr"] for row in rows if row["blamed_by"]] == [5]
    assert "1 file fails to import" in maintainer.get("/commits/").text

    watched.world.run(collection("test_x", "test_y"), result("test_x"))
    chores.tally_commits()
    (tip, *_) = maintainer.get("/api/v1/commits").json()["items"]
    assert tip["states"]["pir"] == {"migrated": 1, "flaky": 1}
    test = watched.repository.files.get().tests.get(case="test_x")
    squares = maintainer.get(f"/api/v1/tests/{test.id}/commits").json()["modes"]["pir"]
    assert [each["state"] for each in squares] == [
        None,
        "migrated",
        None,
        None,
        "migrated",
        "flaky",
    ]
    assert f'href="/tests/{test.id}/results/' in maintainer.get(f"/tests/{test.id}/").text
    results = maintainer.get(f"/tests/{test.id}/results/").text
    assert results.count('class="chip unimportable"') == 1
