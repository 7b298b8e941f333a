"""The exact exploitability of what each algorithm learns of Kuhn poker.

    python -m benchmarks.kuhn

Uniform play has 0.458, and an equilibrium 0.
"""

import argparse
import tempfile

from chinchon_training import Config, load_agent, train
from examples import kuhn_poker as kuhn

SETTINGS = {"width": 32, "games": 1_024, "horizon": 8, "monitor": ""}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("algorithms", nargs="*", default=["mmd", "nfsp", "ppo", "dmc"])
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    args = parser.parse_args()
    for algorithm in args.algorithms:
        for seed in args.seeds:
            config = Config(
                "kuhn_poker", algorithm=algorithm, seconds=args.seconds, seed=seed, **SETTINGS
            )
            with tempfile.TemporaryDirectory() as folder:
                agent = load_agent(
                    train(config, folder, quiet=True), kuhn.kuhn_poker.env(), sample=True
                )
            found = kuhn.exploitability(kuhn.policy_of(agent))
            print(f"{algorithm:<5} seed {seed}: {found:.4f}", flush=True)


if __name__ == "__main__":
    main()
