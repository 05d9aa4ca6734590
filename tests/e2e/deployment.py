"""docker-compose.yml's own commands and variables, as plain processes on loopback."""

import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import psycopg
import yaml

from tests.support.checkout import Checkout
from tests.support.processes import Pirboard, free_port, init_postgresql
from tests.support.signing_in import form_on, use_link
from tests.support.system import PATIENCE, eventually, need

COMPOSE = Path(__file__).parents[2] / "docker-compose.yml"
SECRETS = ["POSTGRES_PASSWORD", "REDIS_PASSWORD", "CPU_WORKER_TOKEN"]
WORKERS = ["cpu", "second"]


def services(variables):
    """With each service's name and port replaced by loopback and a free port."""
    text = COMPOSE.read_text().replace("/opt/paddle/bin/python", sys.executable)
    text = re.sub(r"(?<=[@/=])(postgres|redis|web|0\.0\.0\.0)(?=:\d|,)", "127.0.0.1", text)
    ports = {port: str(free_port()) for port in ("5432", "6379", "8000")}
    text = re.sub("|".join(ports), lambda found: ports[found[0]], text)
    pattern = r"\$\{(\w+)(?::-([^}]*)|:\?[^}]*)\}"
    text = re.sub(pattern, lambda found: variables.get(found[1], found[2]) or "''", text)
    return yaml.safe_load(text.replace("$$", "$"))["services"], ports


class Deployment:
    def __init__(self, folder: Path, slots=1, **variables):
        need("redis-server")
        self.folder, self.slots = folder, slots
        variables |= {name: f"x{secrets.token_hex(16)}" for name in SECRETS}
        self.services, self.ports = services(variables)
        self.processes = {}
        self.checkout = Checkout(folder / "checkout")
        self.shared = folder / "shared"
        self.shared.mkdir()
        self.pirboard = Pirboard(folder)
        self.pirboard.env["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.pirboard.env["PIRBOARD_SHARE"] = str(self.shared)
        self.inherited = dict(self.pirboard.env)
        self.pirboard.env = self.variables("web")
        self.address = f"http://127.0.0.1:{self.ports['8000']}"

    def __enter__(self):
        self.database = tempfile.TemporaryDirectory()
        try:
            self.set_up()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *failure):
        for name in reversed(list(self.processes)):
            self.kill(name)
        self.database.cleanup()

    def set_up(self):
        self.postgres, self.as_postgres = init_postgresql(self.database.name)
        self.start("postgres", "redis")
        with psycopg.connect(self.url.rpartition("/")[0] + "/postgres", autocommit=True) as db:
            db.execute("CREATE DATABASE pirboard")
        self.run("migrate", self.services["migrate"]["command"])
        self.checkout.commit({"test/test_nothing.py": ""})
        assert self.pirboard("track", "--repo", self.checkout.folder).returncode == 0
        self.services["cpu"] = cpu = self.services["cpu-worker"]
        token = {"PIRBOARD_TOKEN": self.pirboard("token", "second").stdout.strip()}
        self.services["second"] = cpu | {"environment": cpu["environment"] | token}
        self.start("web")
        self.start("scheduler", *WORKERS)
        self.api = api_client(self.address, self.pirboard("link").stdout.strip())

    @property
    def url(self):
        return self.pirboard.env["DATABASE_URL"]

    def variables(self, name):
        given = {key: str(value) for key, value in self.services[name]["environment"].items()}
        home = self.folder / (name if name in WORKERS else "site")
        return self.inherited | given | {"PIRBOARD_HOME": str(home)}

    def run(self, name, command, check=True):
        options = {"env": self.variables(name), "capture_output": True, "timeout": PATIENCE}
        done = subprocess.run(command, cwd=self.folder, **options)
        assert not (check and done.returncode), done.stderr
        return done.returncode == 0

    def is_healthy(self, name):
        assert self.processes[name].poll() is None, self.log(name)
        return self.run(name, self.services[name]["healthcheck"]["test"][1:], check=False)

    def start(self, *names, wrapper=(), wait=True):
        for name in names:
            (self.folder / name / "heartbeat").unlink(missing_ok=True)
            command, options = self.command(name)
            with open(self.folder / f"{name}.log", "a") as log:
                self.processes[name] = subprocess.Popen(
                    [*wrapper, *command],
                    env=self.variables(name),
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    **options,
                )
        for name in names if wait else ():
            eventually(lambda name=name: self.is_healthy(name), pause=0.5)

    def start_on_small_disk(self, name):
        """Return a function that fills it. Only that worker has this disk."""
        disk = self.folder / "small"
        disk.mkdir(exist_ok=True)
        small = [
            need("bwrap"),
            "--dev-bind",
            "/",
            "/",
            "--size",
            str(2**28 + 2**25),
            "--tmpfs",
            disk,
        ]
        self.start(name, wrapper=[*small, "--setenv", "TMPDIR", disk])
        (inside,) = psutil.Process(self.processes[name].pid).children()

        def fill():
            filler = Path(f"/proc/{inside.pid}/root{disk}/filler")
            with suppress(OSError), filler.open("wb", 0) as file:
                while file.write(bytes(2**20)):
                    pass
            return filler

        return fill

    def command(self, name):
        if name == "postgres":
            return [*self.postgres, "-p", self.ports["5432"]], self.as_postgres
        (self.folder / name).mkdir(exist_ok=True)
        more = {"redis": ["--bind", "127.0.0.1"]} | dict.fromkeys(WORKERS, [f"--jobs={self.slots}"])
        return [*self.services[name]["command"], *more.get(name, [])], {"cwd": self.folder / name}

    def kill(self, name):
        """With no time to tidy up. PostgreSQL's way of that is SIGQUIT, and it then recovers."""
        process = self.processes.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGQUIT if name == "postgres" else signal.SIGKILL)
        process.wait()
        if name == "redis":
            shutil.rmtree(self.folder / name)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def rows(self, query, *values):
        with psycopg.connect(self.url) as db:
            return db.execute(query, values).fetchall()


def api_client(address, sign_in_link):
    """With a token made on the account's page, as a person would."""
    browser = httpx.Client(base_url=address, trust_env=False, follow_redirects=True, timeout=60)
    use_link(browser, sign_in_link)
    page = browser.post("/account/", data=form_on(browser, "/account/", name="tests")).text
    headers = {"Authorization": "Bearer " + re.search(r'id="secret">(\w+)', page)[1]}
    return httpx.Client(base_url=f"{address}/api/v1", headers=headers, trust_env=False, timeout=60)
