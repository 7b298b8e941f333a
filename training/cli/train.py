"""Train an agent by self-play."""

import argparse
import os
import sys
from pathlib import Path

from .arguments import add_loader, add_training, count, training_settings
from .settings import reader


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a TOML file, or a built-in config: chinchon, sasaki, ...")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the run's folder")
    add_training(parser)
    add_loader(parser)
    parser.add_argument("--seed", type=count, metavar="N", help="of the deals and the weights")
    parser.add_argument("--resume", action="store_true", help="go on with the run in DIR")


def run(args: argparse.Namespace) -> None:
    from ..config import load_config

    config = load_config(args.config)
    settings = training_settings(args, reader(config, args.set))
    config = config.changed(settings)

    # torch loads only now, so that a slip in the config is told at once.
    from ..learning.keys import name_ignored
    from ..learning.trainer import train
    from ..storage.runs import stored_config

    if args.resume and (stored := stored_config(args.out.expanduser())):
        if stored.game != config.game:
            raise argparse.ArgumentError(
                None, f"{args.out} holds a run of {stored.game}, not of {config.game}"
            )
        asked, config = config, stored.changed(settings)
        if asked != config:
            print("Resuming with the run's own config; --set changes it.", file=sys.stderr)
    name_ignored([config], settings)
    try:
        folder = train(config, args.out, resume=args.resume, loader=args.loader)
    except KeyboardInterrupt:
        print("Stopped. Add --resume to go on from the last checkpoint.", file=sys.stderr)
        raise
    if os.environ.get("RANK", "0") == "0":
        print(folder)
