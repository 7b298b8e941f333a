"""Measure the speed of the games, the baselines and training on this machine."""

import argparse
import json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--game", help="chinchon, sasaki or your own (default: all)")
    parser.add_argument(
        "--seconds", type=float, default=0.5, metavar="N", help="for each figure (default 0.5)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    from chinchon_env.spec.registry import GAMES, find_game

    from ..experiments.speed import speeds

    if not 0 < args.seconds <= 3600:
        raise argparse.ArgumentError(
            None, f"--seconds must be above 0 and at most 3,600, not {args.seconds}"
        )
    games = [find_game(name) for name in ([args.game] if args.game else GAMES)]
    if args.json:
        found = {g.name: [speed._asdict() for speed in speeds(g, args.seconds)] for g in games}
        print(json.dumps(found, indent=2))
        return
    for game in games:
        print(f"{game.name:<36}{'decisions/s':>12}   share of the time")
        for what, speed, shares in speeds(game, args.seconds):
            parts = ", ".join(f"{part} {share:.0%}" for part, share in shares.items())
            print(f"  {what:<34}{speed:>12,.0f}   {parts}".rstrip(), flush=True)
