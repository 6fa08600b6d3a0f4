"""A web server on loopback that keeps what is posted to it, and answers as it is told."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from tests.support.waiting import wait_for


class Receiver:
    def __init__(self):
        self.posts = []
        self.answers = []  # a status with its headers, for each post in turn; then 200
        self.may_answer = threading.Event()
        self.may_answer.set()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                post = SimpleNamespace(path=self.path, headers=self.headers, body=body, time=time.time())
                status, headers = receiver.answers.pop(0) if receiver.answers else (200, {})
                receiver.posts.append(post)
                receiver.may_answer.wait()
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # a client that has timed out
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def wait(self, count):
        wait_for(lambda: len(self.posts) >= count, 30, lambda: self.posts)
        return self.posts

    def close(self):
        self.may_answer.set()
        self._server.shutdown()
        self._server.server_close()
