"""How soon each command ends after Ctrl-C, with each kind of agent that it takes.

    python benchmarks/interrupts.py [COMMAND ...]

Each is given far more work than it can finish, and is signalled in the midst of it.
"""

import argparse
import os
import random
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CHINCHON = [sys.executable, "-m", "chinchon_training"]
TRAINED = ("pretrained", "run")
SEARCHES = ("search:100000", "pretrained+search:1024")
AGENTS = (
    *("random", "greedy", "expert", *TRAINED, "pretrained+sample", "policy.onnx", "own:Agent"),
    *SEARCHES,
)
OWN_AGENT = """
class Agent:
    def __init__(self, env, seed): ...
    def reset(self): ...
    def act(self, obs): return obs["action_mask"].argmax()
"""
PREPARATION = (
    "train {game} --out run --steps 1",
    "export pretrained --game {game} --out policy.onnx",
    "eval greedy --game {game} --against expert --games 4000 --record games.jsonl",
)
LONG = "--game {game} --games 1e7"
COMMANDS = {
    "train": ("{game} --out {out} --seconds 600 --set 'opponents=[\"{agent}\"]'", AGENTS),
    "sweep": ("{game} --out {out} --seeds 2 --jobs 2 --set 'opponents=[\"{agent}\"]'", AGENTS),
    "eval": (f"{{agent}} --against expert {LONG}", AGENTS),
    "compare": (f"{{agent}} expert {LONG}", AGENTS),
    "tournament": (f"{{agent}} expert {LONG}", AGENTS),
    "crossplay": ("{agent} expert --game sasaki --games 1e7", AGENTS),
    "exploit": ("{agent} --game {game} --out {out} --seconds 600", AGENTS),
    "belief": ("{agent} --game {game} --out {out}.safetensors --seconds 600", TRAINED),
    "play": ("--game {game} --against {agent} --seat 1 --seed 0", AGENTS),
    "advise": ("{agent} --record games.jsonl --move 9", SEARCHES),  # the others answer at once
    "replay": ("games.jsonl --agent {agent}", AGENTS),
    "export": ("{agent} --game {game} --out {out}.onnx", TRAINED),
    "bench": ("--game {game} --seconds 600", ("",)),
}
PATIENCE = 30


def seconds_to_stop(arguments: list[str], folder: str, after: float) -> tuple[float, int] | None:
    """With the exit status, or None if it ended before the signal."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(CHINCHON + arguments, cwd=folder, process_group=0, **pipes) as process:
        time.sleep(after)
        if process.poll() is not None:
            return None
        start = time.perf_counter()
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        try:
            process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
        return time.perf_counter() - start, process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("commands", nargs="*", default=COMMANDS, metavar="COMMAND")
    parser.add_argument("--game", default="sasaki")
    parser.add_argument("--after", type=float, default=6, help="wait from this to twice as long")
    parser.add_argument("--cold", action="store_true", help="start each with nothing compiled")
    args = parser.parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job's would ignore it
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "own.py").write_text(OWN_AGENT)
        for line in PREPARATION:
            arguments = shlex.split(line.format(game=args.game))
            subprocess.run(CHINCHON + arguments, cwd=folder, check=True, capture_output=True)
        for command in args.commands:
            line, agents = COMMANDS[command]
            for number, agent in enumerate(agents):
                filled = line.format(game=args.game, agent=agent, out=f"{command}_{number}")
                if args.cold:
                    os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=folder)
                after = rng.uniform(args.after, 2 * args.after)
                stop = seconds_to_stop([command, *shlex.split(filled)], folder, after)
                result = "{:.2f} s, status {}".format(*stop) if stop else "ended before the signal"
                print(f"{command:<12}{agent:<24}{result}", flush=True)


if __name__ == "__main__":
    main()
