"""Ctrl-C is neither lost nor raised where it would crash the process."""

import signal
import subprocess
import sys
import time

import pytest

from chinchon_training.interrupts import safe_interrupts


class Finalised:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)


def wait():
    for _ in range(1_000):
        time.sleep(0.01)


def test_one_that_lands_in_a_finaliser_comes_again():
    with pytest.raises(KeyboardInterrupt), safe_interrupts():
        Finalised()
        wait()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def llvm_pass(passes, is_signalled=False):
    names = {"__name__": "llvmlite.binding.ffi", "signal": signal, "passes": passes}
    exec(f"{is_signalled} and signal.raise_signal(signal.SIGINT); passes.append('done')", names)


def test_one_that_lands_in_llvm_waits_for_that_pass_and_no_other():
    passes = []
    with pytest.raises(KeyboardInterrupt), safe_interrupts():
        llvm_pass(passes, is_signalled=True)
        llvm_pass(passes)
        wait()
    assert passes == ["done"]
    assert sys.getprofile() is None


def test_waiting_for_llvm_leaves_a_profiler_in_place():
    def profiler(*event):
        pass

    sys.setprofile(profiler)
    try:
        with pytest.raises(KeyboardInterrupt), safe_interrupts():
            llvm_pass([], is_signalled=True)
            found = sys.getprofile()
            wait()
    finally:
        sys.setprofile(None)
    assert found is profiler


def test_no_library_can_catch_one_that_is_to_act_at_once():
    code = """
import signal
from chinchon_training.interrupts import safe_interrupts
with safe_interrupts(at_once=True):
    try:
        signal.raise_signal(signal.SIGINT)
    except BaseException:
        pass
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 130
