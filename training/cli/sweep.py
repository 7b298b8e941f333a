"""Train several seeds of each variant of a config. Run it again to go on."""

import argparse
import json
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from .arguments import add_training, count, setting, training_settings

_VALUE = r"""(?:"[^"]*"|'[^']*'|\[[^\]]*\]|\([^)]*\)|\{[^}]*\}|[^,])*"""


def _variation(text: str) -> tuple[str, list[Any]]:
    """KEY=V1,V2. A comma in quotes or brackets belongs to its value."""
    key, equals, values = text.partition("=")
    if not (key.strip() and equals):
        raise argparse.ArgumentTypeError(f"{text[:40]!r} is not KEY=V1,V2")
    parts = re.findall(f",({_VALUE})", f",{values}")
    return key.strip(), [setting(f"{key}={part}")[1] for part in parts]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a TOML file, or a built-in config: chinchon, sasaki, ...")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the sweep's folder")
    parser.add_argument("--seeds", type=count, required=True, metavar="N", help="runs a variant")
    parser.add_argument(
        "--vary",
        type=_variation,
        action="append",
        default=[],
        metavar="KEY=V1,V2",
        help="a key of the config and its values; may be repeated, for all combinations",
    )
    parser.add_argument(
        "--jobs", type=count, default=1, metavar="N", help="runs at once (default 1)"
    )
    add_training(parser)
    parser.add_argument("--seed", type=count, metavar="N", help="that of seed_0; the rest count up")
    parser.add_argument(
        "--commands", action="store_true", help="train nothing, but print a command for each run"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    from chinchon_env.errors import printable

    from ..config import load_config
    from ..evaluation.common import Interrupted, Result
    from ..evaluation.report.text import aligned
    from ..experiments.sweep import sweep

    def show(result: Result) -> None:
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

    settings, vary = training_settings(args), dict(args.vary)
    if len(vary) < len(args.vary) or vary.keys() & settings.keys():
        raise argparse.ArgumentError(
            None, "a key in --vary is given twice, there or with --set, --steps or --seconds"
        )
    config = load_config(args.config).changed(settings)
    how = {"vary": vary, "jobs": args.jobs, "imports": args.imports, "launch": not args.commands}
    try:
        result = sweep(config, args.out, args.seeds, quiet=False, **how)
    except Interrupted as stop:
        show(stop.result)
        print("Stopped. Run the same command again to go on.", file=sys.stderr)
        raise
    show(result)
    return int(any(run["error"] for run in result["runs"]))
