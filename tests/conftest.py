import gc
import multiprocessing
import os
import signal
import sys

import pytest

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests run side by side
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
# A shell's background job ignores Ctrl-C, and then the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)
gc.set_threshold(50_000)  # as the command line does


def pytest_collection_finish():
    gc.freeze()  # the libraries' objects, which each full collection would go through


@pytest.fixture(autouse=True)
def _unmoved_by_earlier_tests():
    """Importing TorchRL chooses another start method, and networks draw from torch's generator."""
    multiprocessing.set_start_method(None, force=True)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


@pytest.fixture
def chinchon(capsys):
    """Run the command line in this process. Gives its status, output and errors."""
    from chinchon_training.cli import main

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
