"""Hold the Chinchón engine to the slow reference, move by move, under random mixes of all options.

    python -m benchmarks.reference --episodes 20000

Limits are low and most first deals are contrived, so that rare things happen often. It counts them.
"""

import argparse
import time

from tests.games.chinchon.mixes import compare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    given, began = parser.parse_args(), time.process_time()
    for event, times in sorted(compare(given.episodes, given.seed).items()):
        print(f"{times:>9,}  {event}")
    print(f"{given.episodes:,} episodes, {time.process_time() - began:.0f} s: no difference")


if __name__ == "__main__":
    main()
