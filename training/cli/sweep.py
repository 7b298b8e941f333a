"""Train several seeds of each variant of a config. Run it again to go on."""

import argparse
import json
import shlex
import sys
from pathlib import Path
from typing import Any

from .arguments import add_loader, add_training, count, training_settings
from .settings import reader, variation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a TOML file, or a built-in config: chinchon, sasaki, ...")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the sweep's folder")
    parser.add_argument("--seeds", type=count, required=True, metavar="N", help="runs a variant")
    parser.add_argument(
        "--vary",
        type=variation,
        action="append",
        default=[],
        metavar="KEY=V1,V2",
        help="a key of the config and its values; may be repeated, for all combinations",
    )
    parser.add_argument(
        "--jobs", type=count, default=1, metavar="N", help="runs at once (default 1)"
    )
    add_training(parser)
    add_loader(parser)
    parser.add_argument("--seed", type=count, metavar="N", help="that of seed_0; the rest count up")
    parser.add_argument(
        "--commands", action="store_true", help="train nothing, but print a command for each run"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    from chinchon_env.errors import printable

    from ..config import load_config
    from ..evaluation.report.text import aligned
    from ..evaluation.results import Interrupted
    from ..experiments.sweep import sweep, variants_of
    from ..learning.keys import name_ignored

    def show(result: dict[str, Any]) -> None:
        runs = result["runs"]
        if args.json:
            print(json.dumps(result, indent=2))
        elif args.commands:
            print(*(shlex.join(run["command"]) for run in runs), sep="\n")
        else:
            print(*aligned([[run["folder"], run["status"]] for run in runs]), sep="\n")
        for run in runs:
            if run["error"]:
                line = f"{run['folder']} failed: {run['error']} (see {run['log']})"
                print(printable(line), file=sys.stderr)

    config = load_config(args.config)
    read = reader(config, [*args.set, *((key, text) for key, texts in args.vary for text in texts)])
    vary = {key: [read(key, text) for text in texts] for key, texts in args.vary}
    settings = training_settings(args, read)
    if len(vary) < len(args.vary) or vary.keys() & settings.keys():
        raise argparse.ArgumentError(
            None, "a key in --vary is given twice, there or with --set, --steps or --seconds"
        )
    config = config.changed(settings)
    name_ignored(variants_of(config, vary, args.seeds).values(), settings)
    how = {"vary": vary, "jobs": args.jobs, "imports": args.imports, "launch": not args.commands}
    try:
        result = sweep(config, args.out, args.seeds, loader=args.loader, quiet=False, **how)
    except Interrupted as stop:
        show(stop.result)
        print("Stopped. Run the same command again to go on.", file=sys.stderr)
        raise
    show(result)
    return int(any(run["error"] for run in result["runs"]))
