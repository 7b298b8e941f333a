import sys

import pytest

from chinchon_training.cli import COMMANDS


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [*sys.path])


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_it(chinchon, command):
    assert "--import MODULE" in chinchon(command, "--help")[1]


def test_modules_of_the_working_folder_are_imported_in_order(chinchon, tmp_path):
    for name in ("first_of_mine", "second_of_mine"):
        (tmp_path / f"{name}.py").write_text(f"print('{name}')")
    imports = ["--import", "first_of_mine", "--import", "second_of_mine"]
    status, out, _ = chinchon("eval", "random", "--against", "random", "--games", 4, *imports)
    assert (status, out.split()[:2]) == (0, ["first_of_mine", "second_of_mine"])


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        ("not_there", "No module named 'not_there'"),
        ("faulty", "ZeroDivisionError"),
        ("leaves", "SystemExit"),
        ("nets.py", "such as nets"),
        ("", "Empty module name"),
    ],
)
def test_a_failed_import_names_its_cause(chinchon, tmp_path, module, cause):
    (tmp_path / "faulty.py").write_text("1 / 0")
    (tmp_path / "leaves.py").write_text("raise SystemExit")
    status, out, error = chinchon("eval", "greedy", "--import", module)
    assert (status, out) == (2, "")
    assert f"cannot import {module!r}" in error
    assert cause in error
