"""Play against agents, in the terminal or in a browser."""

import argparse
import os
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from .arguments import AGENT_HELP, add_game, add_loader, count

if TYPE_CHECKING:
    from chinchon_env.agents.spec import AgentSpec
    from chinchon_env.spec.game import Game
    from chinchon_env.spec.options import Options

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
    parser.add_argument(
        "--games", type=count, help="episodes to play (default: 1; with --web, any number)"
    )
    parser.add_argument("--seed", type=count, help="fixes the cards (default: a random one)")
    parser.add_argument("--record", metavar="FILE", help="add each episode to this record file")
    parser.add_argument("--web", action="store_true", help="serve tables to play at in a browser")
    parser.add_argument("--port", type=count, metavar="N", help="default: 8044; 0 takes a free one")
    parser.add_argument("--host", metavar="ADDRESS", help="to listen on (default: 127.0.0.1)")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(args: argparse.Namespace) -> None:
    from chinchon_env.display.presenter import presenter_of
    from chinchon_env.spec import checks

    from ..agents import game_for, spec_of

    if not args.web and (args.port is not None or args.host or args.no_browser):
        raise argparse.ArgumentError(None, "--port, --host and --no-browser go with --web")
    given = [*(args.against or [EXPERT]), args.hint]
    *against, hint = (spec_of(each, loader=args.loader) for each in given)
    game, options = game_for([*against, hint], args.game, dict(args.rule))
    presenter_of(game)
    checks.whole("--seat", args.seat, 0, options.seats - 1)
    if args.games is not None:
        checks.whole("--games", args.games, 1, checks.MAX_EPISODE)
    if len(against) not in (1, others := options.seats - 1):
        raise argparse.ArgumentError(
            None, f"give --against once, or once for each other seat: this table has {others}"
        )
    (_in_browser if args.web else _in_terminal)(args, game, options, against, hint)


def _in_browser(
    args: argparse.Namespace,
    game: "Game",
    options: "Options",
    against: "list[AgentSpec]",
    hint: "AgentSpec",
) -> None:
    from chinchon_env.records import RecordWriter
    from chinchon_env.spec import checks

    from ..play.web.lobby import Lobby
    from ..play.web.server import listen, serve
    from ..workers import one_torch_thread

    os.environ["OMP_NUM_THREADS"] = "1"  # torch may load only when a visitor chooses a network
    host, seed = args.host or "127.0.0.1", args.seed and checks.seed_or_entropy(args.seed)
    port = checks.whole("--port", 8044 if args.port is None else args.port, 0, 65_535)
    with listen(host, port) as listener, ExitStack() as stack:
        writer = stack.enter_context(RecordWriter(args.record)) if args.record else None
        lobby = Lobby(game, options, args.seat, against, hint, seed, args.games, writer)
        with one_torch_thread():
            serve(lobby, listener, host, not args.no_browser)


def _in_terminal(
    args: argparse.Namespace,
    game: "Game",
    options: "Options",
    against: "list[AgentSpec]",
    hint: "AgentSpec",
) -> None:
    from chinchon_env.agents.resolve import find_agent
    from chinchon_env.envs.aec import seat_agent
    from chinchon_env.records import RecordWriter
    from chinchon_env.spec import checks

    from ..evaluation.entrants import as_played, named
    from ..play.interactive import InteractiveGame, Quit
    from ..play.opinions import Adviser

    seed = checks.seed_or_entropy(args.seed)
    seats = [other for other in range(options.seats) if other != args.seat]
    found = [find_agent(spec, game) for spec in against]
    sources = [named(each, as_played(each.name, each.details)) for each in found] * len(seats)
    others = {
        other: seat_agent(source, game, options, seed + other)
        for other, source in zip(seats, sources, strict=False)
    }
    helper = Adviser(find_agent(hint, game), game, options)

    with ExitStack() as stack, suppress(Quit):
        writer = stack.enter_context(RecordWriter(args.record)) if args.record else None
        interactive = InteractiveGame(game, options, args.seat, others, helper)
        stack.callback(print, f"For the same cards again: --seed {seed}")  # after a Ctrl-C too
        for episode in range(args.games or 1):
            try:
                interactive.play(seed, episode)
            finally:  # a game that is left or interrupted is kept as far as it went
                if writer and (record := interactive.record()).actions:
                    writer.write(record)
