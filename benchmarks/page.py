"""Make the benchmark page: every algorithm on both games, against `expert`.

python benchmarks/page.py --out runs/benchmark --page docs/benchmark.md --jobs 2

It takes two or three core-hours. Stop it at any time: run again, it goes on where it was. Give it
no more jobs than idle cores, as the runs are by the clock.
"""

import argparse
import json
import os
import platform
import re
import shlex
import subprocess
import sys
import textwrap
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from statistics import mean

import torch

from chinchon_training.devices import has_bfloat16

GAMES = {"chinchon": "Chinchón, matches for two", "sasaki": "Sasaki"}
REFERENCE = "algorithm=ppo"
VARIANTS = {
    REFERENCE: "PPO",
    "algorithm=mmd": "MMD",
    "algorithm=dmc": "DMC",
    "algorithm=nfsp": "NFSP",
    "algorithm=bc": "BC, from `expert`",
    "network=mlp": "PPO, plain MLP",
    "network=recurrent": "PPO, MLP with a memory",
    "hints=false": "PPO, without hints",
}
RECORDED_GAMES = {"chinchon": 2_000, "sasaki": 20_000}


def chinchon(*arguments: object) -> str:
    words = [str(argument) for argument in arguments]
    print("chinchon", shlex.join(words), file=sys.stderr, flush=True)
    command = [sys.executable, "-m", "chinchon_training", *words]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def records_of_expert(game: str, args: argparse.Namespace) -> Path:
    """They are of another seed than the scored deals, so that all rows are scored on the same."""
    path = args.out / f"{game}-expert.jsonl"
    if not path.exists():
        draft = path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        games = args.recorded_games or RECORDED_GAMES[game]
        settings = ["--game", game, "--games", games, "--seed", args.seed + 1, "--record", draft]
        chinchon("eval", "expert", "--against", "expert", *settings)
        draft.replace(path)
    return path


def train(game: str, variant: str, args: argparse.Namespace) -> None:
    settings = ["monitor=", *args.set]
    if variant == "algorithm=bc":
        settings.append(f"algorithm_args.records={records_of_expert(game, args)}")
    flags = ["--seeds", args.seeds, "--seconds", args.seconds, "--jobs", args.jobs]
    flags += [word for setting in settings for word in ("--set", setting)]
    chinchon("sweep", game, "--out", args.out / game, "--vary", variant, *flags)


def compared(game: str, variant: str, against: str, args: argparse.Namespace) -> dict:
    """The variant beside the reference."""
    sides = [args.out / game / name for name in (variant, REFERENCE)]
    return comparison(f"{game}-{variant}", sides, against, args)


def comparison(
    name: str, sides: Sequence[Path], against: str, args: argparse.Namespace, *more: str
) -> dict:
    """It is kept for the next time."""
    path = args.out / f"{name}-{against}-{args.seeds}x{args.games}-{args.seed}.json"
    if not path.exists():
        flags = ["--against", against, "--games", args.games, "--seed", args.seed, "--json", *more]
        path.with_suffix(".draft").write_text(chinchon("compare", *sides, *flags))
        path.with_suffix(".draft").replace(path)
    return json.loads(path.read_text())


def open_hands(game: str, args: argparse.Namespace) -> dict:
    """PPO with the hands beside PPO without. By steps, as reading them slows a network down."""
    folder, key = args.out / f"{game}-hands", "rules.open_hands"
    flags = ["--seeds", args.seeds, "--steps", args.steps, "--jobs", args.jobs]
    flags += [word for setting in ("monitor=", *args.set) for word in ("--set", setting)]
    chinchon("sweep", game, "--out", folder, "--vary", f"{key}=true,false", *flags)
    sides = folder / f"{key}=true", folder / f"{key}=false"
    return comparison(f"{game}-hands", sides, "expert", args, "--rule", "open_hands=true")


def estimate(value: float, interval: list[float]) -> str:
    return f"{value:+.3f} [{interval[0]:+.3f}, {interval[1]:+.3f}]"


def row(name: str, result: dict, against_greedy: dict, is_reference: bool) -> str:
    side, easier = (each["sides"][is_reference] for each in (result, against_greedy))
    runs = [entry for entry in result["results"] if entry["side"] == side["name"]]
    cells = [
        name,
        estimate(side["mean_reward"], side["ci95"]),
        ", ".join(f"{run['mean_reward']:+.3f}" for run in runs),
        "" if is_reference else estimate(result["difference"], result["ci95"]),
        estimate(easier["mean_reward"], easier["ci95"]),
        f"{mean(run['details']['steps'] for run in runs) / 1e6:.1f}",
    ]
    return f"| {' | '.join(cells)} |"


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    name = model[1] if model else platform.machine()
    has = "with" if has_bfloat16(torch.device("cpu")) else "without"
    return f"{name} {has} [bfloat16](training.md#precision), {os.cpu_count()} cores"


def page(
    results: dict[str, dict[str, list[dict]]], hands: dict[str, dict], args: argparse.Namespace
) -> str:
    first, _ = next(iter(next(iter(results.values())).values()))
    software = ", ".join(f"{name} {version}" for name, version in first["versions"].items())
    changes = f", and {', '.join(f'`{each}`' for each in args.set)}" if args.set else ""
    lines = [
        "# Benchmark",
        "",
        textwrap.fill(
            f"Each row is {args.seeds} seeds of {args.seconds:g} s of training on one core. Each "
            f"seed then plays the same {first['games']:,} games against `expert`, and against "
            "`greedy`. MMD and NFSP draw their moves, and the others play their best. The figures "
            "are mean rewards; in a Chinchón match, a reward of r means that (1 + r) / 2 of the "
            f"matches are won. Intervals are 95% and cover {first['covers']}, as "
            "[`compare`](experiments.md#compare) gives them.",
            100,
        ),
        "",
        textwrap.fill(
            f"Every row uses the game's built-in config with one key changed{changes}. Those "
            "configs were tuned for PPO. So the page says what each algorithm does with this "
            "budget and these settings, and not which is best when each is tuned. The intervals "
            "are not adjusted for the number of rows. BC imitates `expert`, whose games are not "
            "counted in its time.",
            100,
        ),
    ]
    for game, by_variant in results.items():
        lines += ["", f"## {GAMES[game]}", ""]
        heads = [
            "against `expert`",
            "by seed",
            "less PPO",
            "against `greedy`",
            "decisions (millions)",
        ]
        lines += [f"| | {' | '.join(heads)} |", "| --- " * 6 + "|"]
        lines.append(row(VARIANTS[REFERENCE], *next(iter(by_variant.values())), True))
        lines += [row(VARIANTS[variant], *both, False) for variant, both in by_variant.items()]
    about = (
        f"PPO trains for {args.steps:,} decisions, with and without [`open_hands`]"
        "(interface.md#open-hands). Both then play `expert`, which never looks at the hands. The "
        "difference is what these networks learn to make of the hands in that time, and so only a "
        "lower bound on what seeing them is worth."
    )
    lines += ["", "## What the hidden cards cost", "", textwrap.fill(about, 100), ""]
    lines += ["| | seeing the hands | not seeing them | difference |", "| --- " * 4 + "|"]
    for game, result in hands.items():
        cells = [estimate(side["mean_reward"], side["ci95"]) for side in result["sides"]]
        cells.append(estimate(result["difference"], result["ci95"]))
        lines.append(f"| {GAMES[game]} | {' | '.join(cells)} |")
    command = f"--seeds {args.seeds} --seconds {args.seconds:g} --games {args.games}"
    lines += ["", "## To make it again", "", "```sh"]
    lines += [f"python benchmarks/page.py --out runs/benchmark {command}", "```", ""]
    lines += [f"Measured on {machine()}, {args.jobs} at a time; {software}."]
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, required=True, help="keeps the runs and their scores")
    parser.add_argument("--page", type=Path, help="the page to write (default: OUT/benchmark.md)")
    parser.add_argument("--game", choices=GAMES, action="append", help="default: both")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--steps", type=int, default=4_000_000, help="of the runs on open hands")
    parser.add_argument("--games", type=int, default=4_000, help="to score each seed on")
    parser.add_argument("--recorded-games", type=int, help="of expert, for bc")
    parser.add_argument("--seed", type=int, default=2026, help="of the deals")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)

    games, others = args.game or list(GAMES), [each for each in VARIANTS if each != REFERENCE]
    for game, variant in product(games, VARIANTS):
        train(game, variant, args)
    results = {
        game: {v: [compared(game, v, each, args) for each in ("expert", "greedy")] for v in others}
        for game in games
    }
    hands = {game: open_hands(game, args) for game in games}
    path = args.page or args.out / "benchmark.md"
    path.write_text(page(results, hands, args), "utf-8")
    print(path)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode)
