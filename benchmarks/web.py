"""How soon `play --web` deals, how quickly it answers many visitors, and its memory. For Linux.

python benchmarks/web.py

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
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import quantiles
from typing import Any

SEATS = {"chinchon": 2, "sasaki": 4}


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


def measure(game: str, args: argparse.Namespace) -> None:
    own, other = sorted(os.sched_getaffinity(0))[:2]
    words = (
        f"-m chinchon_training play --web --no-browser --port 0 --game {game} --against pretrained"
    )
    began = time.monotonic()
    command = ["taskset", "-c", str(other), sys.executable, *words.split()]
    server: Any = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    def megabytes() -> int:
        return (
            int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0])
            >> 10
        )

    def visit(until: float) -> list[float]:
        os.sched_setaffinity(0, {own})
        visitor = Visitor(port, game)
        while time.monotonic() < until:
            visitor.play(0.8, until)
        return visitor.seconds

    try:
        port = int(re.findall(r":(\d+)/", server.stdout.readline())[0])
        Visitor(port, game).play(0, until=0)
        print(f"{game}: the first cards after {time.monotonic() - began:.1f} s", flush=True)
        with ThreadPoolExecutor(args.visitors) as pool:
            ends = [time.monotonic() + args.seconds] * args.visitors
            seconds = [each for own in pool.map(visit, ends) for each in own]
            cuts = quantiles(seconds, n=100)
            print(f"{len(seconds):,} steps: median {cuts[49]:.3f} s, 95% within {cuts[94]:.3f} s")
            for quarter in range(1, 5) if game == "sasaki" else ():
                list(pool.map(lambda _: Visitor(port, game).play(0), range(args.games // 4)))
                print(
                    f"{megabytes()} MB after {quarter * args.games // 4:,} more games", flush=True
                )
    finally:
        server.terminate()
        server.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--visitors", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--games", type=int, default=1_000, help="of Sasaki, for the memory")
    args = parser.parse_args()
    for game in SEATS:
        measure(game, args)


if __name__ == "__main__":
    main()
