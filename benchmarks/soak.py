"""Play both engines for a long time, over random options, and hold them to their invariants.

    NUMBA_BOUNDSCHECK=1 python -m benchmarks.soak --decisions 100000000

With bounds checks on, compiled code raises at any read or write outside an array. The baselines
are also fed garbage, for the same reason.
"""

import argparse
import time

import numba

from tests.soaking import RULE_SETS, SUBJECTS, soak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--decisions", type=int, default=100_000_000, help="in each game")
    parser.add_argument("--game", choices=SUBJECTS, help="default: both")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if not numba.config.BOUNDSCHECK:
        parser.error("set NUMBA_BOUNDSCHECK=1, so that the engines are compiled with bounds checks")
    for name in [given.game] if given.game else SUBJECTS:
        soak(name, 1, count=RULE_SETS, steps=1)  # compiles
        began = time.process_time()
        episodes = soak(name, given.decisions, given.seed)
        seconds = time.process_time() - began
        print(f"{name}: {given.decisions:,} decisions, {episodes:,} episodes, {seconds:.0f} s: ok")


if __name__ == "__main__":
    main()
