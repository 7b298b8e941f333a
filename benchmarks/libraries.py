"""What each library's example reaches by self-play, beside our own trainer.

    python benchmarks/libraries.py --out runs/libraries sb3_ppo torchrl_ppo own

It prints rows of the table in docs/pipelines.md. Each takes six times the example's seconds. Stop
it at any time: run again, it goes on where it was. RLlib and BenchMARL need environments of their
own, and RLlib should be started through .ci/offline-ray.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from chinchon_env.agents.spec import parse_agent
from chinchon_env.spec.registry import find_game
from chinchon_training.agents import source_of
from chinchon_training.evaluation.arena import Arena
from chinchon_training.evaluation.contrast import Contrast
from chinchon_training.evaluation.duel import MatchUp

EXAMPLES = Path(__file__).parents[1] / "examples"
SECONDS = dict.fromkeys(["own", "sb3_ppo", "torchrl_ppo", "tianshou_dqn", "deep_monte_carlo"], 240)
SECONDS |= dict.fromkeys(["rllib_ppo", "benchmarl_mappo"], 600)


def trained(name: str, game: str, seed: int, out: Path) -> Path:
    path = out / f"{name}-{game}-{seed}"
    flags = ["--seconds", SECONDS[name], "--seed", seed]
    if name == "own":
        command = ["-m", "chinchon_training", "train", game, "--set", "monitor=", "--resume"]
    else:
        command, path = [EXAMPLES / f"{name}.py", "--game", game], path.with_suffix(".safetensors")
    if not path.is_file():
        words = map(str, [sys.executable, *command, *flags, "--out", path])
        subprocess.run([*words], check=True, stdout=sys.stderr)
    return path


def cell(name: str, game: str, against: str, args: argparse.Namespace) -> str:
    """The seeds' mean, on the games of `chinchon eval`, with an interval over seeds and deals."""
    kept = args.out / f"{name}-{game}-{against}-{args.seeds}x{args.games}-{args.seed}.json"
    if not kept.exists():
        found = find_game(game)
        paths = [trained(name, game, seed, args.out) for seed in range(args.seeds)]
        other, *seeds = (source_of(parse_agent(each), found) for each in (against, *paths))
        arena = Arena(found, found.options(), [MatchUp(each, other) for each in seeds], args.seed)
        if len(scores := arena.play(args.games).scores) < len(seeds):
            raise KeyboardInterrupt
        by_seed = [score.reward.value for score in scores]
        kept.write_text(json.dumps(Contrast.of(scores).estimate() | {"by_seed": by_seed}))
    result = json.loads(kept.read_text())
    mean, (low, high) = result["mean_reward"], result["ci95"]
    if game == "chinchon":
        return f"{(1 + mean) / 2:.1%} ± {25 * (high - low):.1f}"
    return f"{mean:+.2f} ± {(high - low) / 2:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="+", choices=SECONDS)
    parser.add_argument("--out", type=Path, required=True, help="keeps the agents and their scores")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--games", type=int, default=4_000, help="to score each seed on")
    parser.add_argument("--seed", type=int, default=2026, help="of the deals")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for name in args.names:
        pairs = [(game, other) for other in ("greedy", "expert") for game in ("chinchon", "sasaki")]
        cells = [cell(name, *pair, args) for pair in pairs]
        print(f"| {name} | {SECONDS[name]} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
