"""Play against agents, in the terminal."""

import argparse
from contextlib import ExitStack, suppress

from .arguments import AGENT_HELP, add_game, add_loader, count

EXPERT = "builtin:expert"  # even beside a run of that name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--against",
        action="append",
        default=[],
        metavar="AGENT",
        help=f"{AGENT_HELP}; once for all other seats, or once for each (default: expert)",
    )
    add_game(parser)
    add_loader(parser)
    parser.add_argument("--seat", type=count, default=0, help="your seat (default: 0)")
    parser.add_argument(
        "--hint", default=EXPERT, metavar="AGENT", help="who gives hints (default: expert)"
    )
    parser.add_argument("--games", type=count, default=1, help="episodes to play (default: 1)")
    parser.add_argument("--seed", type=count, help="fixes the cards (default: a random one)")
    parser.add_argument("--record", metavar="FILE", help="add each episode to this record file")


def run(args: argparse.Namespace) -> None:
    from chinchon_env.agents.resolve import find_agent
    from chinchon_env.envs.aec import seat_agent
    from chinchon_env.records import RecordWriter
    from chinchon_env.spec import checks

    from ..agents import game_for, spec_of
    from ..evaluation.entrants import as_played, named
    from ..play.interactive import InteractiveGame, Quit
    from ..play.opinions import Adviser

    given = [*(args.against or [EXPERT]), args.hint]
    *against, hint = (spec_of(each, loader=args.loader) for each in given)
    game, options = game_for([*against, hint], args.game, dict(args.rule))
    seat = checks.whole("--seat", args.seat, 0, options.seats - 1)
    games = checks.whole("--games", args.games, 1, checks.MAX_EPISODE)
    seed = checks.seed_or_entropy(args.seed)
    seats = [other for other in range(options.seats) if other != seat]
    if len(against) not in (1, len(seats)):
        raise argparse.ArgumentError(
            None, f"give --against once, or once for each other seat: this table has {len(seats)}"
        )
    found = [find_agent(spec, game) for spec in against]
    sources = [named(each, as_played(each.name, each.details)) for each in found] * len(seats)
    others = {
        other: seat_agent(source, game, options, seed + other)
        for other, source in zip(seats, sources, strict=False)
    }
    helper = Adviser(find_agent(hint, game), game, options)

    with ExitStack() as stack, suppress(Quit):
        writer = stack.enter_context(RecordWriter(args.record)) if args.record else None
        interactive = InteractiveGame(game, options, seat, others, helper)
        stack.callback(print, f"For the same cards again: --seed {seed}")  # after a Ctrl-C too
        for episode in range(games):
            try:
                interactive.play(seed, episode)
            finally:  # a game that is left or interrupted is kept as far as it went
                if writer and (record := interactive.record()).actions:
                    writer.write(record)
