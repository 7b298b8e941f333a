"""The compiler's cache saves time, never runs rules that have changed, and is never needed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ENTRY = """
from chinchon_env.core.jit import kernel
from game.deep import rules

@kernel
def score():
    return rules.points()

print(score(), "cached" if score.stats.cache_hits else "compiled")
"""
RULES = """
from chinchon_env.core.jit import compiled
from elsewhere.bonus import TABLE, bonus

@compiled
def points():
    return {rule} + bonus() + TABLE[1]
"""
BONUS = """
import numpy as np
from chinchon_env.core.jit import compiled

TABLE, EXTRA = np.array([0, {table}]), {constant}

@compiled
def bonus():
    return EXTRA
"""
KUHN = """
from examples.kuhn_poker import kuhn_poker
games = kuhn_poker.batch(4)
games.reset(seed=0)
games.step([1] * 4)
print(games.step([0] * 4).rewards.sum(0))
"""


@pytest.fixture
def score(tmp_path):
    """Runs a kernel whose rule is in a sub-folder, and uses another folder's constants."""

    def run(rule=1, table=0, constant=0, prelude="", **variables):
        sources = {
            "entry.py": prelude + ENTRY,
            "game/deep/rules.py": RULES.format(rule=rule),
            "elsewhere/bonus.py": BONUS.format(table=table, constant=constant),
        }
        for name, source in sources.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(source)
            os.utime(tmp_path / name, (0, 0))
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | variables
        command = [sys.executable, "-B", tmp_path / "entry.py"]
        done = subprocess.run(command, env=settings, text=True, capture_output=True)
        return done.stdout.strip() or done.stderr.splitlines()[-1]

    return run


def test_a_change_anywhere_is_never_run_from_a_stale_cache(score):
    assert [score(), score()] == ["1 compiled", "1 cached"]
    assert score(rule=2) == "2 compiled"
    assert score(table=10) == "11 compiled"
    assert score(constant=100) == "101 compiled"


def test_each_cpu_and_each_numba_has_files_of_its_own(score, tmp_path):
    assert score() == score(NUMBA_CPU_NAME="generic") == "1 compiled"
    assert score(prelude="import numba; numba.__version__ += '.1'") == "1 compiled"
    assert len(list(tmp_path.rglob("*.nbi"))) == 3


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda raw: b"", lambda raw: raw[: len(raw) // 2] + b"\xcc" * 40 + raw[len(raw) // 2 + 40 :]],
    ids=["emptied", "overwritten"],
)
def test_a_damaged_cache_is_made_again(score, tmp_path, suffix, damage):
    score()
    [path] = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert [score(), score()] == ["1 compiled", "1 cached"]


@pytest.mark.parametrize(
    "prelude",
    [
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8))",
        "import os\ndef refuse(*a, **k): raise PermissionError\nos.makedirs = refuse",
    ],
    ids=["full disk", "read-only"],
)
def test_it_runs_where_nothing_can_be_written(score, prelude):
    assert score(prelude=prelude) == "1 compiled"


def test_a_disabled_compiler_is_named(score):
    assert score(NUMBA_DISABLE_JIT="1").endswith("unset NUMBA_DISABLE_JIT")


def test_processes_that_compile_at_once_leave_a_good_cache(tmp_path):
    def play(times):
        settings = {"cwd": Path(__file__).parents[2], "text": True, "stdout": subprocess.PIPE}
        settings["env"] = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        running = [subprocess.Popen([sys.executable, "-c", KUHN], **settings) for _ in range(times)]
        return {process.communicate()[0].strip() for process in running}

    assert play(3) == {"[ 4. -4.]"}
    cached = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")}
    assert play(1) == {"[ 4. -4.]"}
    assert cached
    assert cached == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")}
