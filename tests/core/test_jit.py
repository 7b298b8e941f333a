"""The compiler's cache saves time, and never runs rules that have since changed."""

import os
import subprocess
import sys

ENTRY = """
from chinchon_env.core.jit import kernel
from rules import points

@kernel
def score():
    return points()

print(score(), "cached" if score.stats.cache_hits else "compiled")
"""
RULES = """
from chinchon_env.core.jit import compiled

@compiled
def points():
    return {}
"""


def test_a_change_in_another_file_is_never_run_from_a_stale_cache(tmp_path):
    """Numba alone would look at the kernel's own file only, and at its size and time."""
    entry, rules = tmp_path / "entry.py", tmp_path / "rules.py"
    entry.write_text(ENTRY)

    def run_with(points):
        rules.write_text(RULES.format(points))
        os.utime(rules, (0, 0))
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-B", entry], env=settings, text=True)

    assert [run_with(n).strip() for n in (1, 1, 2)] == ["1 compiled", "1 cached", "2 compiled"]
