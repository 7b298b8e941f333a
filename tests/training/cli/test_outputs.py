"""Nothing that was played is lost, and no file of another kind is replaced."""

import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from chinchon_env import make_agent
from chinchon_env.records import read_records
from chinchon_training import evaluate
from chinchon_training.cli import main
from chinchon_training.interrupts import uninterrupted

RELEASED = json.loads((Path(__file__).parents[2] / "data/results_v1.json").read_text())
EVAL = ["eval", "greedy", "--against", "random", "--games", "4"]
TOURNAMENT = ["tournament", "greedy", "random", "--games", "4"]


class Impatient:
    """Plays as `greedy` does, and presses Ctrl-C after `patience` calls of any instance."""

    patience = 0

    def __init__(self, env, seed):
        self.bot = make_agent("greedy", env)

    def act(self, obs):
        Impatient.patience -= 1
        if Impatient.patience == 0:
            signal.raise_signal(signal.SIGINT)
        return self.bot.act(obs)


class Slow(Impatient):
    def reset(self):
        pass


class Faulty(Impatient):
    def act(self, obs):
        raise RuntimeError("no move")


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [*sys.path])
    monkeypatch.setitem(sys.modules, "mine", sys.modules[__name__])


@pytest.mark.parametrize(
    "arguments",
    [
        [*EVAL, "--record", "out", "--report", "out"],
        [*EVAL, "--record", "out", "--report", "link"],
        [*TOURNAMENT, "--csv", "out", "--report", "./out"],
    ],
)
def test_two_outputs_cannot_be_one_file(chinchon, arguments):
    Path("link").symlink_to("out")
    status, _, error = chinchon(*arguments)
    assert (status, "both name" in error, Path("out").exists()) == (2, True, False)


def test_an_output_replaces_only_its_own_kind(chinchon):
    files = {"--record": "games", "--report": "page", "--csv": "table"}
    Path("page.partial").write_text("mine")
    for _ in range(2):
        assert chinchon(*EVAL, "--record", "games", "--report", "page")[0] == 0
        assert chinchon(*TOURNAMENT, "--csv", "table")[0] == 0
    assert len(list(read_records("games"))) == 8
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert before[Path("page.partial")] == b"mine"
    for flag, own in files.items():
        for other in {*files.values()} - {own}:
            assert chinchon(*(TOURNAMENT if flag == "--csv" else EVAL), flag, other)[0] == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("command", "content"),
    [
        ([*EVAL, "--report"], b"<!doctype html><title>My own page</title>"),
        ([*TOURNAMENT, "--csv"], b"agent,rating,comment"),
        (["export", "pretrained", "--out"], b"\x08\x0a\x12\x07pytorch, as another program exports"),
    ],
)
def test_a_user_s_own_file_of_the_same_kind_is_not_replaced(chinchon, command, content):
    Path("mine").write_bytes(content)
    status, _, error = chinchon(*command, "mine")
    assert (status, "name another" in error, Path("mine").read_bytes()) == (2, True, content)


def test_an_output_may_be_a_pipe_or_standard_output(capfd):
    reader, writer = os.pipe()
    assert main([*TOURNAMENT, "--csv", f"/dev/fd/{writer}", "--report", "/dev/stdout"]) == 0
    assert os.read(reader, 13) == b"agent,rating,"
    os.close(reader), os.close(writer)
    out = capfd.readouterr().out
    assert out.startswith("<!doctype html")
    assert "</html>Tournament of 4 games" in out


@pytest.mark.parametrize("how", ["closed", "unread", "full"])
def test_the_files_are_written_whatever_becomes_of_standard_output(monkeypatch, how):
    reader, writer = os.pipe()
    os.close(reader)
    with Path("/dev/full").open("w") if how == "full" else os.fdopen(os.dup(writer), "w") as stream:
        monkeypatch.setattr("sys.stdout", None if how == "closed" else stream)
        status = main([*TOURNAMENT, "--csv", "table", "--report", "page"])
    os.close(writer)
    assert status == (2 if how == "full" else 0)
    assert Path("table").read_text().startswith("agent,rating,")
    assert Path("page").read_text().endswith("</html>")


def test_the_text_is_printed_though_a_file_cannot_be_written(chinchon):
    status, out, error = chinchon(*TOURNAMENT, "--csv", "/dev/full", "--report", "page")
    assert (status, "rating" in out, "space" in error, Path("page").exists()) == (
        2,
        True,
        True,
        True,
    )


def test_printing_never_fails_on_a_character(runs, monkeypatch):
    Path("año").symlink_to(runs["sasaki"])
    monkeypatch.setattr("sys.stdout", stream := io.TextIOWrapper(io.BytesIO(), "cp949"))
    assert main(["eval", "año", *EVAL[2:], "--report", "page"]) == 0
    with pytest.raises(SystemExit, match="0"):
        main(["--help"])
    assert b"a\\xf1o" in stream.buffer.getvalue()
    assert b"Chinch\\xf3n" in stream.buffer.getvalue()
    assert "año" in Path("page").read_text("utf-8")


@pytest.mark.parametrize("bad", ["search:2000000", "mine:Faulty", "json:loads"])
def test_every_agent_is_tried_before_any_work(chinchon, monkeypatch, bad):
    monkeypatch.setattr(Impatient, "patience", 0)
    assert chinchon(*EVAL, "--against", bad, "--record", "games")[0] == 2
    assert not Path("games").exists()
    assert chinchon("tournament", "mine:Impatient", "greedy", bad, "--games", 4)[0] == 2
    assert Impatient.patience == 0


def test_ctrl_c_in_eval_gives_the_whole_deals_so_far(chinchon, monkeypatch):
    monkeypatch.setattr(Impatient, "patience", 400)
    flags = ["--game", "sasaki", "--against", "greedy", "--against", "random", "--samples"]
    status, out, _ = chinchon("eval", "mine:Slow", *flags, "--json", "--report", "page")
    result = json.loads(out)
    [entry] = result["results"]
    assert (status, result["partial"]) == (130, True)
    assert 8 <= entry["games"] < 2_000
    again = evaluate(Slow, "greedy", game="sasaki", games=entry["games"], samples=True)
    assert (again["results"], again["partial"]) == ([entry], False)
    assert "this is partial" in Path("page").read_text()


def test_ctrl_c_before_any_score_leaves_an_old_report(chinchon, monkeypatch):
    monkeypatch.setattr(Impatient, "patience", 2)
    Path("page").write_text(old := '<!doctype html><meta name="generator" content="chinchon-env">')
    status, out, _ = chinchon("eval", "mine:Impatient", "--against", "random", "--report", "page")
    assert (status, "nothing was scored" in out) == (130, True)
    assert Path("page").read_text() == old


@pytest.mark.parametrize(
    ("command", "withheld", "kept"),
    [
        ("tournament greedy expert mine:Slow --csv table", "ratings", "cross_table"),
        ("crossplay greedy mine:Slow", "gap", "results"),
        ("compare greedy mine:Slow", "difference", "results"),
    ],
)
def test_a_partial_result_draws_no_conclusion(chinchon, monkeypatch, command, withheld, kept):
    arguments = [*command.split(), "--game", "sasaki", "--games", 80, "--report", "page"]
    monkeypatch.setattr(Impatient, "patience", 300)
    status, out, _ = chinchon(*arguments, "--json")
    result = json.loads(out)
    assert (status, result["partial"], bool(result[withheld])) == (130, True, False)
    assert "mean_reward" in str(result[kept])
    assert "this is partial" in Path("page").read_text()
    if "--csv" in arguments:
        assert all(line.endswith(",partial") for line in Path("table").read_text().splitlines())
    monkeypatch.setattr(Impatient, "patience", 300)
    assert "this is partial" in chinchon(*arguments)[1]


def test_ctrl_c_waits_while_the_scores_are_updated():
    done = []
    with pytest.raises(KeyboardInterrupt), uninterrupted():
        signal.raise_signal(signal.SIGINT)
        done.append(True)
    assert done
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_numbers_that_javascript_rounds_are_also_text(chinchon):
    result = json.loads(chinchon(*EVAL, "--json", "--seed", 2**64 - 1)[1], parse_int=float)
    assert (result["seed_text"], result["first_episode_text"]) == (str(2**64 - 1), str(3 << 60))


def key_paths(data, path=()):
    if isinstance(data, dict):
        return {path}.union(*(key_paths(value, (*path, key)) for key, value in data.items()))
    if isinstance(data, list):
        return {path}.union(*(key_paths(value, (*path, "[]")) for value in data))
    return {path}


@pytest.mark.parametrize("command", RELEASED)
def test_a_result_has_every_key_that_the_first_release_gave(chinchon, command):
    now, then = json.loads(chinchon(*command.split(), "--json")[1]), RELEASED[command]
    assert now["format"] == then["format"] == 1
    assert key_paths(then) - key_paths(now) == set()
    if command.startswith("eval") and "random" not in command:
        for key in ("mean_reward", "ci95", "win_rate", "win_rate_ci95", "rotation_gain"):
            assert now["results"][0][key] == pytest.approx(then["results"][0][key])


def test_the_exit_after_ctrl_c_flushes_an_agent_s_open_file(tmp_path):
    (tmp_path / "mine.py").write_text(
        "log = open('log', 'w')\n"
        "class Agent:\n"
        "    def __init__(self, env, seed): pass\n"
        "    def act(self, obs):\n"
        "        log.write('kept')\n"
        "        raise KeyboardInterrupt\n"
    )
    command = [sys.executable, "-m", "chinchon_training", "eval", "mine:Agent", "--game", "sasaki"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 130
    assert (tmp_path / "log").read_text() == "kept"
