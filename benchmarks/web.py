"""How soon `play --web` deals, how quickly it answers many visitors, and its memory. For Linux.

python benchmarks/web.py start answers memory

The server has one core, and the visitors another. Each asks for a step as often as the page does
at its normal speed, and makes its own moves as quickly.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from itertools import product
from pathlib import Path
from statistics import median, quantiles
from typing import Any

SEATS = {"chinchon": 2, "sasaki": 4}
STARTS = 7
VISITORS_CORE, SERVER_CORE = sorted(os.sched_getaffinity(0))[:2]


class Visitor:
    def __init__(self, port: int, game: str) -> None:
        self.connection, self.seconds = HTTPConnection("127.0.0.1", port), list[float]()
        self.asked = {"game": game, "seat": 0, "against": ["pretrained"] * (SEATS[game] - 1)}

    def post(self, path: str, message: dict[str, Any]) -> Any:
        self.connection.request("POST", path, json.dumps(message).encode())
        return json.load(self.connection.getresponse())

    def play(self, pause: float, until: float = float("inf")) -> None:
        """One game, with random moves."""
        made = self.post("/tables", self.asked)
        path, frame = f"/tables/{made['key']}", made["frame"]
        while frame["state"] != "over" and time.monotonic() < until:
            time.sleep(pause * random.uniform(0.5, 1.5))
            action = random.choice(frame["moves"] or [{}]).get("action")
            began = time.monotonic()
            frame = self.post(f"{path}/step", {"step": frame["step"], "action": action})
            self.seconds.append(time.monotonic() - began)
        self.post(f"{path}/leave", {})


@contextmanager
def served(game: str) -> Iterator[tuple[int, int]]:
    """The process and the port of a new server."""
    words = f"play --web --no-browser --port 0 --game {game} --against pretrained".split()
    command = ["taskset", "-c", str(SERVER_CORE), sys.executable, "-m", "chinchon_training", *words]
    server: Any = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    try:
        yield server.pid, int(re.findall(r":(\d+)/", server.stdout.readline())[0])
    finally:
        server.terminate()
        server.wait()


def start(game: str, args: argparse.Namespace) -> None:
    def once() -> float:
        began = time.monotonic()
        with served(game) as (_, port):
            Visitor(port, game).play(0, until=0)
            return time.monotonic() - began

    _, *seconds = (once() for _ in range(1 + STARTS))  # the first fills the cache
    span = f"{min(seconds):.1f} to {max(seconds):.1f}"
    print(f"{game}: the first cards after a median of {median(seconds):.1f} s; {span}", flush=True)


def answers(game: str, args: argparse.Namespace) -> None:
    def visit(until: float) -> list[float]:
        visitor = Visitor(port, game)
        while time.monotonic() < until:
            visitor.play(0.8, until)
        return visitor.seconds

    with served(game) as (_, port), ThreadPoolExecutor(args.visitors) as pool:
        ends = [time.monotonic() + args.seconds] * args.visitors
        seconds = [each for own in pool.map(visit, ends) for each in own]
    cuts = quantiles(seconds, n=100)
    print(f"{game}: {len(seconds):,} steps; median {cuts[49]:.3f} s, 95% within {cuts[94]:.3f} s")


def memory(game: str, args: argparse.Namespace) -> None:
    with served(game) as (process, port), ThreadPoolExecutor(args.visitors) as pool:
        for quarter in range(1, 5):
            list(pool.map(lambda _: Visitor(port, game).play(0), range(args.games // 4)))
            [size] = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
            print(f"{game}: {int(size) >> 10} MB after {quarter * args.games // 4:,} games")


def main() -> None:
    parts = {"start": start, "answers": answers, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--game", choices=SEATS, action="append", help="default: both")
    parser.add_argument("--visitors", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60, help="for the answers")
    parser.add_argument("--games", type=int, default=1_000, help="for the memory")
    args = parser.parse_args()
    os.sched_setaffinity(0, {VISITORS_CORE})
    for part, game in product(args.parts, args.game or SEATS):
        parts[part](game, args)


if __name__ == "__main__":
    main()
