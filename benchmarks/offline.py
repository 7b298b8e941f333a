"""What a data set costs: its size, its time beside only playing the games, and its memory.

python benchmarks/offline.py
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from commands import cost

from chinchon_training.storage.games import read_games


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=10_000)
    parser.add_argument("--game", default="chinchon")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        path = Path(folder, "games.parquet")
        making = f"dataset pretrained --game {args.game} --out {path} --games"
        cost(f"{making} 1")  # it fills the compile cache
        small = cost(f"{making} {args.games // 10}").megabytes
        seconds, large, _ = cost(f"{making} {args.games}")
        games = [tuple(record.actions) for record in read_games(path)]
        size = path.stat().st_size / sum(map(len, games))
    playing = f"eval pretrained --against pretrained --game {args.game} --games"
    cost(f"{playing} 4")
    played = cost(f"{playing} {args.games}").seconds
    print(f"{len(set(games)):,} different games of {len(games):,}; {size:.0f} bytes a decision")
    print(f"{seconds:.1f} s, which is {seconds / played:.2f} times eval's {played:.1f} s")
    print(f"{large:.0f} MB, and {small:.0f} MB for a tenth of the games")


if __name__ == "__main__":
    main()
