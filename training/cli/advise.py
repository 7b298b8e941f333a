"""Ask an agent about a typed position, or about a move in a record."""

import argparse

from .arguments import AGENT_HELP, add_game, add_loader, count, setting
from .play import EXPERT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agent", nargs="?", default=EXPERT, metavar="AGENT", help=f"{AGENT_HELP} (default: expert)"
    )
    position = parser.add_mutually_exclusive_group(required=True)
    position.add_argument("--hand", metavar="CARDS", help='your cards, such as "1o 2o 3o 7e ..."')
    position.add_argument("--record", metavar="FILE", help="take the position from this file")
    parser.add_argument(
        "--table", default="", metavar="CARDS", help="the pile, top last, or the cards to beat"
    )
    parser.add_argument(
        "--fact",
        type=setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="replaces an assumption, whose key the answer names; may be repeated",
    )
    add_game(parser)
    add_loader(parser)
    parser.add_argument("--line", type=count, help="the record's line (default: the first)")
    parser.add_argument("--move", type=count, help="the move's number, as replay shows it")


def run(args: argparse.Namespace) -> None:
    if args.record is None:
        _on_typed_position(args)
    else:
        _on_record(args)


def _on_typed_position(args: argparse.Namespace) -> None:
    from chinchon_env.agents.resolve import find_agent
    from chinchon_env.spec.fields import table_as_written

    from ..agents import game_for, spec_of
    from ..play.advice import advise_on_account
    from ..play.opinions import Adviser

    if args.line is not None or args.move is not None:
        raise argparse.ArgumentError(None, "--line and --move go with --record, not with --hand")
    spec = spec_of(args.agent, loader=args.loader)
    game, options = game_for([spec], args.game, dict(args.rule))
    facts = table_as_written(dict(args.fact))
    adviser = Adviser(find_agent(spec, game), game, options)
    advise_on_account(adviser, game, options, args.hand, args.table, facts)


def _on_record(args: argparse.Namespace) -> None:
    from chinchon_env.records.files import numbered_records

    from ..play.advice import advise_on_record
    from ..play.frames import advisers

    if args.table or args.fact or args.game or args.rule:
        raise argparse.ArgumentError(
            None, "a record says it all: leave out --table, --fact, --game and --rule"
        )
    lines = () if args.line is None else (args.line, args.line)
    _, record = next(numbered_records(args.record, *lines), (0, None))
    if record is None:
        raise argparse.ArgumentError(
            None, f"{args.record} has no episode{f' on line {args.line}' if lines else 's'}"
        )
    if args.move is None and record.rewards is not None:
        raise argparse.ArgumentError(
            None, f"say which decision with --move, from 1 to {len(record.actions)}"
        )
    move = len(record.actions) + 1 if args.move is None else args.move
    advise_on_record(advisers(args.agent, args.loader)(record), record, move)
