"""Copy a checkpoint, with a belief about unseen cards that is learnt from its own play."""

import argparse
import json

from .arguments import add_deals, add_length, add_output, evaluation_settings, length_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help="pretrained, a run's folder or a checkpoint")
    parser.add_argument("--out", required=True, metavar="FILE.safetensors", help="the copy")
    add_length(parser)
    add_deals(parser, "fresh games to measure it on (default 4,000)")
    add_output(parser)


def run(args: argparse.Namespace) -> None:
    from chinchon_env.errors import printable

    from ..evaluation.report.cells import with_interval
    from ..experiments.belief import learn_belief

    about = learn_belief(args.agent, args.out, **evaluation_settings(args), **length_settings(args))
    text = (
        f"Wrote {printable(args.out)}, with a belief learnt from {about['steps']:,} decisions.\n"
        f"Picking the true deal out of 16, in {about['decisions']:,} fresh games, its loss is "
        f"{with_interval(about['loss'], about['ci95'], '.2f')} nats. "
        f"Uniform dealing's is {about['uniform_loss']:.2f}."
    )
    print(json.dumps(about, indent=2) if args.json else text)
