"""Write a trained policy as an ONNX model: observation and mask in, probabilities out."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", help="pretrained, a run's folder or a checkpoint file")
    parser.add_argument("--out", required=True, metavar="FILE", help="the .onnx file to write")
    parser.add_argument("--game", help="chinchon or sasaki (default: a checkpoint's, or chinchon)")


def run(args: argparse.Namespace) -> None:
    from ..export import export

    difference = export(args.agent, args.out, args.game)
    print(f"wrote {args.out}; onnxruntime agrees with torch to {difference:.0e}")
