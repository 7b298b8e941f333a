"""The engine gives the same observations in processes that are less kind to it."""

import subprocess
import sys

import pytest

PLAY = """
import hashlib
from chinchon_env import chinchon_v0, sasaki_v0

def play():
    seen = hashlib.sha256()
    for module in (chinchon_v0, sasaki_v0):
        env = module.env()
        env.reset(seed=0)
        for _ in range(30):
            obs = env.last()[0]
            seen.update(obs["observation"].tobytes())
            env.step(obs["action_mask"].argmax())
    print(seen.hexdigest())
"""
# As in NumPy 1 on Windows, for our own modules: with no dtype, whole numbers have 32 bits.
NARROW_INTEGERS = """
import functools, sys
import numpy as np
import numba.np.arrayobj

def narrowed(make):
    @functools.wraps(make)
    def made(*args, **kwargs):
        array = make(*args, **kwargs)
        is_ours = sys._getframe(1).f_globals["__name__"].startswith("chinchon_env")
        has_dtype = "dtype" in kwargs or any(isinstance(arg, (type, str)) for arg in args)
        is_default = is_ours and not has_dtype and not isinstance(args[0], np.ndarray)
        fits = is_default and array.dtype == np.int64 and (array == array.astype(np.int32)).all()
        return array.astype(np.int32) if fits else array
    return made

for name in ("array", "asarray", "arange", "full", "tile"):
    setattr(np, name, narrowed(getattr(np, name)))
"""
RELOAD = """
import gc, importlib
from chinchon_env.games.sasaki import plans

for _ in range(2):
    importlib.reload(plans)
    gc.collect()
"""


def run(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.fixture(scope="module")
def expected():
    return run(PLAY + "play()")


def test_no_result_rests_on_the_default_integer(expected):
    assert run(NARROW_INTEGERS + PLAY + "play()") == expected


def test_the_tables_can_be_reloaded_before_and_after_their_first_use(expected):
    assert run(PLAY + RELOAD + "play()" + RELOAD + "play()") == 2 * expected


def test_cached_code_is_loaded_without_scipy_s_algebra(expected):
    assert run(PLAY + "play(); import sys; print('scipy.linalg' in sys.modules)")[1] == "False"


def test_nor_do_the_networks_need_it():
    """In compiled code, `array.sum()` would bring it in, and add half a second to each start."""
    code = (
        "import sys; from chinchon_training import evaluate\n"
        "for game in ('chinchon', 'sasaki'): evaluate('pretrained', 'random', game=game, games=4)\n"
    )
    exec(code)  # compiling does need it
    assert run(code + "print('scipy.linalg' in sys.modules)") == ["False"]
