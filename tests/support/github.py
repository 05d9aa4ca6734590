"""As much of GitHub as pirboard uses, on loopback, over a real git repository."""

import hashlib
import hmac
import json
import re
import threading
import time
import uuid
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.support.checkout import Checkout

REPO, TOKEN, SECRET = "Example/Paddle", "a-token", "a secret"
REPO_ID = 4242


def signed(event, payload, secret=SECRET):
    body = json.dumps({"repository": {"full_name": REPO}} | payload).encode()
    signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    headers = {"X-GitHub-Event": event, "X-GitHub-Delivery": str(uuid.uuid4())}
    return body, headers | {"X-Hub-Signature-256": f"sha256={signature}"}


class LookAlike(ThreadingHTTPServer):
    def __init__(self, checkout):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.checkout, hosted = checkout, checkout.folder.parent / "github"
        (hosted / REPO).parent.mkdir(parents=True)
        self.git_address, self.hosted = hosted.as_uri(), Checkout(hosted / f"{REPO}.git")
        self.pulls, self.comments, self.statuses, self.requests = {}, {}, [], []
        self.issues = {}
        self.faults = []  # a pattern for "METHOD path", the answer, and whether it takes effect
        self.lasting = {}  # by such a pattern, an answer that is given every time
        self.name, self.page_size = REPO, 2  # so that every list has pages
        self.can_push = True
        self.times = []  # of the requests
        self.clock = datetime.now(UTC)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

    def now(self):
        self.clock = max(self.clock, datetime.now(UTC)) + timedelta(seconds=1)
        return f"{self.clock:%Y-%m-%dT%H:%M:%SZ}"

    def push(self, number, files, fork=False, **fields):
        """One commit on top of main, so a second push is a force-push."""
        self.hosted.git("fetch", "-q", "--update-head-ok", self.checkout.folder, "+main:main")
        self.hosted.git("checkout", "-qf", "--detach", "main")
        sha = self.hosted.commit(files, f"Push {self.now()}")
        self.hosted.git("update-ref", f"refs/pull/{number}/head", sha)
        base = {
            "sha": self.hosted.git("rev-parse", "main"),
            "ref": "main",
            "repo": {"full_name": self.name, "id": REPO_ID, "default_branch": "main"},
        }
        head = {
            "sha": sha,
            "ref": "work",
            "repo": {"full_name": "stranger/Paddle" if fork else self.name},
        }
        usual = {
            "title": "A change",
            "state": "open",
            "user": {"id": 1, "login": "someone"},
            "body": None,
        }
        self.pulls[number] = (
            usual
            | {"number": number, "base": base, "head": head, "updated_at": self.now()}
            | fields
        )
        return sha

    def say(self, number, body, login="writer"):
        at, id_ = self.now(), max(self.comments, default=2**32) + 1
        self.comments[id_] = {
            "id": id_,
            "number": number,
            "body": body,
            "user": login and {"id": len(login), "login": login},
            "html_url": f"https://github.invalid/{REPO}/pull/{number}#issuecomment-{id_}",
            "created_at": at,
            "updated_at": at,
        }
        return self.comments[id_]

    def ours(self):
        return [
            each["body"]
            for each in self.comments.values()
            if each["user"] == {"id": 3, "login": "bot"}
        ]

    def states(self, sha):
        return [each["state"] for each in self.statuses if each["sha"] == sha]

    def route(self, method, path, query, body):
        match method, path.split("/"):
            case "GET", [""]:
                return {"full_name": self.name, "permissions": {"push": self.can_push}}
            case "GET", ["pulls"]:
                return [each for each in self.pulls.values() if each["state"] == "open"]
            case "GET", ["pulls", number]:
                return self.pulls.get(int(number))
            case "GET", ["collaborators", login, "permission"]:
                return {"permission": "write" if login == "writer" else "read"}
            case "GET", ["issues", "comments"]:
                return [
                    each
                    for each in self.comments.values()
                    if each["updated_at"] >= query["since"][0]
                ]
            case "GET", ["issues", number]:
                return self.issues.get(int(number))
            case "GET", ["issues", number, "comments"]:
                return [each for each in self.comments.values() if each["number"] == int(number)]
            case "GET", ["commits", sha, "statuses"]:
                return [each for each in reversed(self.statuses) if each["sha"] == sha]
            case "POST", ["statuses", sha] if len(body["description"]) <= 140:
                self.statuses.append(body | {"sha": sha})
                return body
            case "POST", ["issues", number, "comments"] if len(body["body"]) <= 65536:
                return self.say(int(number), body["body"], "bot")
            case "PATCH", ["issues", "comments", id_] if int(id_) in self.comments:
                self.comments[int(id_)] |= body | {"updated_at": self.now()}
                return self.comments[int(id_)]
        return None


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        url, server = urlsplit(self.path), self.server
        prefix, path = re.match(r"(/repos/[^/]+/[^/]+|/repositories/\d+)/?(.*)", url.path).groups()
        query = parse_qs(url.query)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        self.line = f"{self.command} {path}"
        is_public = self.command == "GET" and not path.startswith("collaborators")
        accepted = [f"Bearer {TOKEN}", *[None] * is_public]
        if (
            self.headers["Authorization"] not in accepted
            or not self.headers["X-GitHub-Api-Version"]
        ):
            return self.answer(401, {"message": "Bad credentials"})
        if prefix not in (f"/repos/{server.name}", f"/repositories/{REPO_ID}"):
            moved = server.address + self.path.replace(prefix, f"/repositories/{REPO_ID}", 1)
            return self.answer(301 if self.command == "GET" else 307, {}, {"Location": moved})
        for pattern, answer in server.lasting.items():
            if re.match(pattern, self.line):
                return self.answer(*answer)
        if fault := next((each for each in server.faults if re.match(each[0], self.line)), None):
            server.faults.remove(fault)
            if fault[2]:
                server.route(self.command, path, query, body)
            return self.answer(*fault[1])
        found, headers = server.route(self.command, path, query, body), {}
        if found is None:
            return self.answer(404, {})
        if isinstance(found, list):
            page = int(query.get("page", [1])[0])
            if found[page * server.page_size :]:
                following = re.sub(r"&page=\d+", "", self.path) + f"&page={page + 1}"
                headers["Link"] = f'<{server.address}{following}>; rel="next"'
            found = found[(page - 1) * server.page_size : page * server.page_size]
        headers["ETag"] = f'"{hashlib.sha256(json.dumps([found, headers]).encode()).hexdigest()}"'
        return self.answer(
            304 if self.headers["If-None-Match"] == headers["ETag"] else 200, found, headers
        )

    do_GET = do_POST = do_PATCH = handle_any

    def answer(self, status, document, headers=()):
        self.server.requests.append(f"{self.line} {status}")
        self.server.times.append(time.time())
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if status == 304 else json.dumps(document).encode())

    def log_message(self, *args):
        pass
