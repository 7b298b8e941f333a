"""What a data set costs: its size, its time beside only playing the games, and its memory.

python benchmarks/offline.py
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from chinchon_training.storage.games import read_games


def cost(line: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of one command."""
    began, command = time.perf_counter(), [sys.executable, "-m", "chinchon_training", *line.split()]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"chinchon {line} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=10_000)
    parser.add_argument("--game", default="chinchon")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        path = Path(folder, "games.parquet")
        making = f"dataset pretrained --game {args.game} --out {path} --games"
        cost(f"{making} 1")  # it fills the compile cache
        _, small = cost(f"{making} {args.games // 10}")
        seconds, large = cost(f"{making} {args.games}")
        games = [tuple(record.actions) for record in read_games(path)]
        size = path.stat().st_size / sum(map(len, games))
    played, _ = cost(
        f"eval pretrained --against pretrained --game {args.game} --games {args.games}"
    )
    print(f"{len(set(games)):,} different games of {len(games):,}; {size:.0f} bytes a decision")
    print(f"{seconds:.1f} s, which is {seconds / played:.2f} times eval's {played:.1f} s")
    print(f"{large:.0f} MB, and {small:.0f} MB for a tenth of the games")


if __name__ == "__main__":
    main()
