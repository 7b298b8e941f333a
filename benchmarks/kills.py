"""Kill a run at moments spread over all of it, and compare its end with an unbroken run's.

python benchmarks/kills.py --kills 50
python -m benchmarks.kills --import tests.own --network test_everything
"""

import argparse
import logging
import multiprocessing
import random
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from chinchon_training import load_config, train
from chinchon_training.storage.metrics import read_metrics
from chinchon_training.storage.runs import checkpoint_paths

SETTINGS = {"games": 32, "horizon": 16, "monitor_games": 4, "checkpoint_seconds": 0.1}
STEPS_A_KILL = 3_000


def ending(run: Path) -> tuple[bytes, list[dict]]:
    untimed = [{k: v for k, v in line.items() if "second" not in k} for line in read_metrics(run)]
    return checkpoint_paths(run)[-1].read_bytes(), untimed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", default="chinchon")
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--algorithm", default="ppo")
    parser.add_argument("--network", help="default: the game's own")
    parser.add_argument("--import", dest="modules", action="append", default=[])
    args = parser.parse_args()
    for module in args.modules:
        import_module(module)
    logging.disable(logging.WARNING)
    steps, opponents = STEPS_A_KILL * args.kills, ["self", "past", "random"]
    config = load_config(
        args.game, steps=steps, algorithm=args.algorithm, opponents=opponents, **SETTINGS
    )
    config = config.changed({"network": args.network or config.network})

    with tempfile.TemporaryDirectory() as folder:
        broken, whole = Path(folder, "broken"), train(config, Path(folder, "whole"), quiet=True)
        *_, last = read_metrics(whole)
        reached = multiprocessing.get_context("fork").Value("q", -1, lock=False)

        def resume() -> None:  # in a fork, since a kill while Python imports would test nothing
            def note(metrics: dict, network: object) -> None:
                reached.value = metrics["steps"]

            train(config, broken, resume=True, quiet=True, callbacks=[note])

        for kill in range(args.kills):
            reached.value, aim = -1, (kill + random.random()) / (args.kills + 1) * steps
            process = multiprocessing.get_context("fork").Process(target=resume)
            process.start()
            while reached.value < aim and process.is_alive():
                time.sleep(0.001)
            time.sleep(random.uniform(0, 1.5 * last["seconds"] / last["update"]))
            if not process.is_alive():
                sys.exit(f"the run ended, with status {process.exitcode}, before kill {kill + 1}")
            process.kill()
            process.join()
        share = reached.value / steps
        resume()
        if ending(broken) != ending(whole):
            sys.exit("the two runs differ")
        print(
            f"{args.kills} kills, the last {share:.0%} of the way: the same checkpoint and metrics"
        )


if __name__ == "__main__":
    main()
