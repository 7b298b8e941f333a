"""Ctrl-C is neither lost nor raised where it would crash the process."""

import signal
import subprocess
import sys
import time

import pytest
from llvmlite import binding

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


def test_one_that_lands_in_llvm_waits_until_that_call_has_returned():
    """A real compilation calls back into Python, where an exception would be lost or crash."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine()
    module = binding.parse_assembly("define i32 @one() { ret i32 1 }")
    engine, steps = binding.create_mcjit_compiler(module, machine), []

    def compiled(module, code):
        signal.raise_signal(signal.SIGINT)
        steps.append("went on")

    engine.set_object_cache(compiled)
    with pytest.raises(KeyboardInterrupt), safe_interrupts():
        engine.finalize_object()
        wait()
    assert steps == ["went on"]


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
