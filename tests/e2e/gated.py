"""A job that stops halfway, with one result sent, until the test lets it go on."""

import uuid

from tests.support.system import eventually, named

SOURCE = """
import subprocess, unittest

class TestGated(unittest.TestCase):
    def test_1_before(self):
        pass

    def test_2_waits(self):
        wait = "until [ -e '{gate}' ]; do sleep 0.2; done"
        subprocess.run(["{name}", "-c", wait], executable="sh", start_new_session=True, check=True)

    def test_3_after(self):
        with open("weights", "wb") as file:
            file.write(bytes(100_000))
"""
WHOLE = [("test_1_before", "pass"), ("test_2_waits", "pass"), ("test_3_after", "pass")]
RESULTS = """
SELECT t."case", r.outcome FROM runs_result r JOIN catalog_test t ON t.id = r.test_id
JOIN runs_job j ON j.id = r.job_id WHERE j.run_id = {} ORDER BY 1
"""
JOB = """
SELECT j.status, j.attempt, w.name, j.error FROM runs_job j
LEFT JOIN runs_worker w ON w.id = j.worker_id WHERE j.run_id = {}
"""


class Gated:
    def __init__(self, site):
        """`site` has a checkout, a folder that tests may read, an API client and `rows`."""
        self.site, self.name = site, f"gated_{uuid.uuid4().hex}"
        self.gate, file = site.shared / self.name, f"test/test_{self.name}.py"
        site.checkout.commit({file: SOURCE.format(gate=self.gate, name=self.name)})
        started = site.api.post("/runs", json={"tests": [file], "modes": ["pir"]})
        self.run = started.raise_for_status().json()["id"]

    @property
    def job(self):
        (row,) = self.site.rows(JOB.format(self.run))
        return dict(zip(["status", "attempt", "worker", "error"], row, strict=True))

    def results(self):
        return self.site.rows(RESULTS.format(self.run))

    def processes(self):
        return named(self.name)

    def halfway(self, attempt=1):
        """Return the name of its worker."""
        eventually(lambda: self.job["attempt"] >= attempt and self.processes() and self.results())
        return self.job["worker"]

    def ended(self):
        eventually(lambda: self.job["status"] not in ("queued", "running"), pause=0.5)
        eventually(lambda: not self.processes())
        return self.job["status"]

    def completes(self):
        self.gate.touch()
        assert (self.ended(), self.results()) == ("done", WHOLE)
