"""Break the trainer and the evaluator on purpose, and see that a test fails each time.

    python benchmarks/breaks.py

Each break is made to the source as it is imported, in a process of its own. No file changes. The
tests that are nearest to it run first, and then all those of the training package.
"""

import argparse
import os
import sys
from importlib.machinery import SourceFileLoader
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import pytest

ROOT = Path(__file__).parents[1].resolve()
PPO, ROLLOUT = "learning/algorithms/ppo.py", "learning/rollout.py"
COLLECTOR, DUEL = "learning/collector.py", "evaluation/duel.py"
LOSSES, COLLECTING = "learning/test_losses.py", "learning/test_collector.py"
SEATING, SCORES = "evaluation/test_seating.py", "evaluation/test_evaluation.py"


class Break(NamedTuple):
    what: str
    file: str
    right: str
    wrong: str
    nearest_tests: str


# fmt: off
BREAKS = [
    Break("no clip", PPO, "ratio.clamp(1 - clip, 1 + clip)", "ratio", LOSSES),
    Break("the config's clip is unused", PPO, '"advantages"], config.clip)', '"advantages"], 9)',
          LOSSES),
    Break("an advantage's sign", PPO, '= returns - rollout["value"],',
          '= rollout["value"] - returns,', LOSSES),
    Break("the entropy's sign", PPO, "return -self.annealed", "return self.annealed", LOSSES),
    Break("no value loss", PPO, "config.value_weight * value_loss", "0 * value_loss", LOSSES),
    Break("the mask is off by one", "networks/model.py", 'width + decisions.moves["action"]',
          'width + (decisions.moves["action"] - 1) % width', "networks/test_own_networks.py"),
    Break("the next seat's reward", ROLLOUT, "slots % paid.shape[1]", "(slots + 1) % paid.shape[1]",
          COLLECTING),
    Break("a deal pays the potential, not its change", ROLLOUT, "[ended] - before", "[ended]",
          COLLECTING),
    Break("lambda is ignored", ROLLOUT, "traces[after] * surprise", "surprise", COLLECTING),
    Break("waiting decisions are dropped", COLLECTOR, "recording.add(self.waiting)", "old = 0",
          COLLECTING),
    Break("the learner keeps one seat", COLLECTOR, '% self.simulator.states["seats"][rows]', "* 0",
          COLLECTING),
    Break("a memory outlives its episode", "networks/model.py", "torch.where(is_first,",
          "torch.where(is_first & False,", "networks/test_own_networks.py"),
    Break("all ranks play the same deals", "seeds.py", "rank * games + ", "", COLLECTING),
    Break("the monitor plays the evaluation's deals", "learning/logger.py",
          "first_episode=MONITORING", "first_episode=3 << 60", "learning/test_learning.py"),
    Break("no seat rotation", DUEL, "is_own_seat = seatings[:, None]",
          "is_own_seat = 0 * seatings[:, None]", SEATING),
    Break("each batch replays the first deals", DUEL, "[self.deals + deal,", "[deal,", SEATING),
    Break("the opponents' reward is scored", DUEL, "roles == AGENT", "roles == OPPONENT", SCORES),
    Break("a team keeps one colour", DUEL, "(seatings == 0)[:, None]", "True", SEATING),
    Break("each game is a sample, not each deal", DUEL, "self.reward.add(by_deal)",
          "self.reward.add(rewards.ravel())", SCORES),
    Break("a rating's sign", "evaluation/tournament.py", "totals[j] -= ", "totals[j] += ",
          "evaluation/test_intervals.py"),
]
# fmt: on


def failing_test(fault: Break, answers: Any) -> None:
    path, get_code, failed = ROOT / "training" / fault.file, SourceFileLoader.get_code, []
    source = path.read_text("utf-8").replace(fault.right, fault.wrong)

    def broken_code(loader: SourceFileLoader, name: str) -> Any:
        is_it = Path(loader.path).resolve() == path
        return compile(source, path, "exec") if is_it else get_code(loader, name)

    class Witness:
        def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
            failed.extend([report.nodeid] * report.failed)

    SourceFileLoader.get_code = broken_code
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    for tests in (fault.nearest_tests, ""):
        if not failed:
            pytest.main(["-x", "--tb=no", str(ROOT / "tests/training" / tests)], [Witness()])
    answers.put(failed[:1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("numbers", type=int, nargs="*", default=range(1, len(BREAKS) + 1))
    faults = {number: BREAKS[number - 1] for number in parser.parse_args().numbers}
    for fault in faults.values():
        if (ROOT / "training" / fault.file).read_text("utf-8").count(fault.right) != 1:
            sys.exit(f"{fault.right!r} is not once in {fault.file}: bring the break up to date")
    os.environ["OMP_NUM_THREADS"] = "1"
    import torch  # noqa: F401 (once, for all the forks)

    context, caught = get_context("fork"), 0
    for number, fault in faults.items():
        answers = context.SimpleQueue()
        process = context.Process(target=failing_test, args=(fault, answers))
        process.start()
        failed = answers.get()
        process.join()
        caught += bool(failed)
        print(f"{number:>2} {fault.what}: {failed[0] if failed else 'SURVIVES'}", flush=True)
    print(f"{caught} of {len(faults)} caught")
    sys.exit(caught != len(faults))


if __name__ == "__main__":
    main()
