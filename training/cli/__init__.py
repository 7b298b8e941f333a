"""The `chinchon` command.

Each subcommand is a module here with a one-line docstring, `add_arguments(parser)` and
`run(args)`. They import the heavy libraries inside `run`, so that `--help` answers at once.
"""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from ..interrupts import INTERRUPTED, safe_interrupts

COMMANDS = (
    *("train", "sweep", "eval", "compare", "tournament", "crossplay", "curve", "score"),
    *("exploit", "belief", "dataset", "play", "advise", "replay", "export", "bench"),
)
_MISTAKE = 2


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(_MISTAKE, f"{self.prog}: {message}\nSee {self.prog} --help.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="chinchon", description="Train, evaluate and play Chinchón and Sasaki agents."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f".{name}", __name__)
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument(
            "--import",
            dest="imports",
            action="append",
            default=[],
            metavar="MODULE",
            help="import it first, also from the working folder, for the games, networks and "
            "algorithms that it registers; may be repeated",
        )
        command.set_defaults(run=module.run)
    return parser


def _import(modules: Sequence[str]) -> None:
    for module in modules:
        from chinchon_env.agents.resolve import import_users_module

        import_users_module(module)


def _run(args: argparse.Namespace) -> int:
    from chinchon_env.errors import AgentError, InputError, printable
    from chinchon_env.optional import MissingLibraryError, explain_missing_library

    mistakes = InputError, argparse.ArgumentError, AgentError, MissingLibraryError
    try:
        with explain_missing_library():
            _import(args.imports)
            status = args.run(args) or 0
        if sys.stdout:
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        return 0
    except (*mistakes, OSError, MemoryError) as error:
        cause = printable(str(error)) or type(error).__name__
        print(f"chinchon {args.command}: {cause}", file=sys.stderr)
        for note in getattr(error, "__notes__", ()):
            print(printable(note), file=sys.stderr)
        return _MISTAKE
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command that `arguments` give, by default the process's, and return its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments is None:
        gc.set_threshold(50_000)  # or it would go through torch's objects many times as they load
    try:
        args = _parser().parse_args(arguments)
        with safe_interrupts(at_once=arguments is None and args.command == "export"):
            return _run(args)
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        _discard_unwritable_output()


def _discard_unwritable_output() -> None:
    """Python would try it again on leaving, and fail with a traceback."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
