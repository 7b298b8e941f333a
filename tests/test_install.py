"""The compiled cache, where installs are awkward. Kuhn poker stands in, as it compiles quickly."""

import os
import subprocess
import sys
from pathlib import Path

PLAY = """
from chinchon_env.batch import Batch
from tests.kuhn import GAME
games = Batch(GAME, 4)
games.reset(seed=0)
games.step([1] * 4)
print(games.step([0] * 4).rewards.sum(0))
"""


def play(times, prelude="", **variables):
    settings = {"env": os.environ | variables, "cwd": Path(__file__).parents[1], "text": True}
    command = [sys.executable, "-c", prelude + PLAY]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE, **settings) for _ in range(times)]
    return {process.communicate()[0].strip() for process in running}


def test_processes_that_compile_at_once_leave_a_good_cache(tmp_path):
    assert play(3, NUMBA_CACHE_DIR=str(tmp_path)) == {"[ 4. -4.]"}
    cached = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")}
    assert play(1, NUMBA_CACHE_DIR=str(tmp_path)) == {"[ 4. -4.]"}
    assert cached
    assert cached == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")}


def test_it_runs_where_no_folder_can_be_written():
    read_only = "import os\ndef refuse(*a, **k): raise PermissionError\nos.makedirs = refuse\n"
    assert play(1, read_only) == {"[ 4. -4.]"}
