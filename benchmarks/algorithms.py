"""What two minutes of each algorithm give in Sasaki, and the memory that they take.

    python benchmarks/algorithms.py

Each has the built-in config, with nothing changed but `algorithm`. `bc` imitates 5,000 deals among
four `expert`s. Each run has a process of its own.
"""

import argparse
import multiprocessing
import resource
import tempfile
from pathlib import Path

from chinchon_training import evaluate, load_config, train

ALGORITHMS = ("ppo", "mmd", "dmc", "nfsp", "bc")


def measure(algorithm: str, seconds: float, folder: Path) -> None:
    arguments, peaks = {}, []
    if algorithm == "bc":
        arguments["records"] = folder / "expert.jsonl"
        evaluate("expert", "expert", game="sasaki", games=20_000, record=arguments["records"])

    def note(metrics: dict, network: object) -> None:
        peaks.append((metrics["steps"], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20))

    config = load_config("sasaki", algorithm=algorithm, algorithm_args=arguments, seconds=seconds)
    run = train(config, folder / "run", quiet=True, callbacks=[note])
    scores = [
        f"{each['mean_reward']:+.3f} ± {(each['ci95'][1] - each['ci95'][0]) / 2:.3f} "
        f"against {each['against']}"
        for each in evaluate(run, ["greedy", "expert"], games=12_000, seed=2026)["results"]
    ]
    print(
        f"{algorithm}: {peaks[-1][0]:,} decisions, {', '.join(scores)}; peak memory "
        f"{peaks[len(peaks) // 2][1]:.2f} GiB half way, {peaks[-1][1]:.2f} at the end",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("algorithms", nargs="*", default=ALGORITHMS)
    parser.add_argument("--seconds", type=float, default=120)
    args = parser.parse_args()
    for algorithm in args.algorithms:
        with tempfile.TemporaryDirectory() as folder:
            process = multiprocessing.Process(
                target=measure, args=(algorithm, args.seconds, Path(folder))
            )
            process.start()
            process.join()


if __name__ == "__main__":
    main()
