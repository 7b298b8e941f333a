"""A program that follows the docs of a release keeps working."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from chinchon_training.cli import main

DATA = Path(__file__).parent / "data"
COMMANDS = {  # that make the files which a page's text has the reader make
    "games.jsonl": "eval expert --against greedy --rule episode=deal --games 4 --record",
    "policy.onnx": "export runs/first --out",
    "believer.safetensors": "belief pretrained --game sasaki --steps 1 --games 2 --out",
}


def pages():
    """Each page's code, but once only if a later release did not change it."""
    found = {}
    for path in sorted(DATA.glob("docs_*.txt")):
        for section in path.read_text("utf-8").split("\n## ")[1:]:
            code = "\n".join(re.findall(r"^```python\n(.*?)^```", section, re.S | re.M))
            found.setdefault(code, f"{path.stem} {section.split()[0]}")
    return found


PAGES = pages()


@pytest.mark.parametrize("code", PAGES, ids=PAGES.values())
def test_the_python_of_a_released_page_runs(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(DATA / "run_v1_chinchon", "runs/first")
    for name, command in COMMANDS.items():
        if name in code:
            assert main([*command.split(), name]) == 0
    if "@register_" in code:  # its names would clash with those of the present docs
        subprocess.run([sys.executable, "-c", code], check=True)
    else:
        exec(code, {})
