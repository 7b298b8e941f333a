"""`chinchon play --web` in a process of its own, and a visitor who speaks its HTTP."""

import json
import re
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

SASAKI = {"name": "Ana", "game": "sasaki", "seat": 0, "against": ["greedy"] * 3}


@contextmanager
def served(*flags):
    """Gives the process, with its `link`."""
    command = [
        sys.executable,
        "-m",
        "chinchon_training",
        "play",
        "--web",
        "--no-browser",
        "--port=0",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, *map(str, flags)], **pipes) as server:
        try:
            server.link = re.search(
                r"http://\S+", server.stdout.readline() or server.stderr.read()
            )[0]
            yield server
        finally:
            server.send_signal(signal.SIGINT)


def ask(link, path, message=None, **headers):
    """The status, and the JSON or the text. A `message` is posted."""
    address = urlsplit(link)
    body = message if isinstance(message, bytes | None) else json.dumps(message)
    with closing(HTTPConnection("127.0.0.1", address.port, timeout=300)) as connection:
        connection.request("GET" if body is None else "POST", address.path + path, body, headers)
        reply = connection.getresponse()
        text = reply.read().decode()
    return reply.status, json.loads(text) if "json" in reply.headers["content-type"] else text


class Visitor:
    def __init__(self, link, **asked):
        status, made = ask(link, "tables", SASAKI | asked)
        assert status == 200, made
        self.link, self.path, self.frame = link, f"tables/{made['key']}", made["frame"]

    def ask(self, request, message=None):
        return ask(self.link, self.path + request, message)

    def step(self):
        action = self.frame["moves"][0]["action"] if self.frame["moves"] else None
        status, self.frame = self.ask("/step", {"step": self.frame["step"], "action": action})
        assert status == 200, self.frame

    def play_until(self, *states):
        while self.frame["state"] not in states:
            self.step()
        return self
