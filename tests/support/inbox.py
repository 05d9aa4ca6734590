"""A chat service's stand-in on loopback, which takes Apprise's `json://` messages."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.status
        if status == 200:
            self.server.received.append(body)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *args):
        pass


class Inbox(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.status, self.received = 200, []
        self.url = f"json://127.0.0.1:{self.server_port}/secret-token"
        Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

    @property
    def titles(self):
        """Without the weekly summary, which comes if a test runs as a week begins."""
        titles = [each["title"].removeprefix("pirboard: ") for each in self.received]
        return [title for title in titles if title != "The last 7 days"]

    def naming(self, words):
        return [each for each in self.received if words in each["message"]]
