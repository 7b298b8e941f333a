import json
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tests.own  # noqa: F401
from chinchon_training import compare, crossplay, evaluate, load_config, sweep, train
from chinchon_training.cli.settings import variation
from chinchon_training.evaluation.report.text import as_text
from chinchon_training.experiments.jobs import Job
from chinchon_training.machine import cores
from chinchon_training.storage.metrics import read_metrics
from chinchon_training.storage.runs import own_checkpoints

TINY = "--set games=16 --set horizon=8 --set monitor= --set checkpoint_seconds=0 --steps 250"
SWEEP = f"sweep sasaki {TINY} --seeds 2 --vary learning_rate=1e-2,0.0 --out out"
A, B = "out/learning_rate=0.01", "out/learning_rate=0.0"


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """Two variants of two seeds, made here by the commands that a scheduler would get."""
    from chinchon_training.cli import main

    folder = tmp_path_factory.mktemp("sweep")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        settings = {"games": 16, "horizon": 8, "monitor": "", "checkpoint_seconds": 0, "steps": 250}
        config, vary = load_config("sasaki", **settings), {"learning_rate": [0.01, 0.0]}
        for run in sweep(config, "out", 2, vary, launch=False)["runs"]:
            assert main(run["command"][1:]) == 0
    return folder / "out"


@pytest.fixture(autouse=True)
def out(swept, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(swept, Path("out"))


def newest(run):
    return own_checkpoints(Path(run))[-1]


def test_a_sweep_goes_on_where_it_stopped_and_one_failure_stops_no_other(chinchon):
    whole = newest(f"{A}/seed_1").read_bytes()
    assert whole != newest(f"{A}/seed_0").read_bytes()
    newest(f"{A}/seed_1").unlink()
    shutil.rmtree(f"{B}/seed_0/checkpoints")
    status, printed, error = chinchon(*SWEEP.split(), "--json", "--jobs", 2)
    runs = json.loads(printed)["runs"]
    assert [run["status"] for run in runs] == ["finished", "finished", "failed", "finished"]
    assert (status, f"{B}/seed_0 failed" in error, "no checkpoint" in runs[2]["error"]) == (
        1,
        True,
        True,
    )
    assert newest(f"{A}/seed_1").read_bytes() == whole
    assert not Path(runs[0]["log"]).exists()  # a finished run is not even started


def test_a_resumed_sweep_counts_earlier_work_as_done_and_not_as_speed(chinchon):
    newest(f"{A}/seed_1").unlink()
    metrics = Path(f"{A}/seed_1/metrics.jsonl")
    metrics.write_text(metrics.read_text().splitlines(keepends=True)[0])
    share = (3 + next(iter(read_metrics(metrics.parent)))["steps"] / 250) / 4
    status, _, error = chinchon(*SWEEP.split())
    first_bar = error.split("sweep:")[1].lstrip()
    assert (status, first_bar.startswith(f"{share:.0%}"), share > 0.8) == (0, True, True)


def test_ctrl_c_lets_a_run_save_even_as_on_windows(chinchon, monkeypatch):
    """There `terminate` kills at once, and a thread that waits on a pipe can hang an import."""
    run, inputs = Path("new/default/seed_0"), []

    class AsOnWindows(subprocess.Popen):
        terminate = subprocess.Popen.kill

        def __init__(self, *arguments, **settings):
            inputs.append(settings.get("stdin"))
            super().__init__(*arguments, **settings)

    def interrupt_once_it_trains(job):
        if (run / "metrics.jsonl").exists() and (run / "metrics.jsonl").stat().st_size:
            raise KeyboardInterrupt
        return 0.0

    monkeypatch.setattr(subprocess, "Popen", AsOnWindows)
    monkeypatch.setattr(Job, "progress", interrupt_once_it_trains)
    endless = "--seeds 1 --out new --set games=16 --set monitor= --steps 1e9"
    assert chinchon("sweep", "sasaki", *endless.split())[0] == 130
    assert int(newest(run).stem[5:]) == [*read_metrics(run)][-1]["steps"] > 0
    assert subprocess.PIPE not in inputs


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--vary widht=8,16", "did you mean 'width'"),
        ("--vary width=8,wide", "'wide'"),
        ("--vary rules.night=true,maybe", "night"),
        ("--vary network=mlp,nothing", "nothing"),
        ("--vary opponents=greedy,nobody", "nobody"),
        ("--vary clip=0.1,1e-1", "the same"),
        ("--vary seed=1,2", "--seeds"),
        ("--vary clip=0.1 --vary clip=0.2", "twice"),
        ("--vary clip", "KEY=VALUE"),
        ("--jobs 0", "jobs"),
        ("--set init=pretrained --vary network=mlp,recurrent", "init sets the network"),
        ("--set network=test_plain --vary width=8,512", "does not take it"),
        ("--set network_args.width=8 --vary width=8,16", "network_args.width is set"),
        ("--set algorithm=mmd --vary entropy=0,1", "'mmd' does not use it"),
        ("--set algorithm=dmc --vary gae_lambda=0,1", "'dmc' does not use it"),
        ("--vary algorithm_args.critic_width=8,16", "'ppo' does not use it"),
        ("--steps 9 --vary checkpoint_seconds=1,2", "the same"),
        ("--vary opponents.self=1,2", "the same"),
        (f"--seeds 999 --jobs {cores() + 1}", "unequal computing"),
    ],
)
def test_a_bad_variant_is_refused_before_any_run(chinchon, flags, cause):
    status, _, error = chinchon("sweep", "sasaki", "--seeds", 2, "--out", "new", *flags.split())
    assert (status, cause in error, Path("new").exists()) == (2, True, False)


def test_a_variant_keeps_its_config(chinchon):
    status, _, error = chinchon(*SWEEP.split(), "--set", "clip=0.3")
    assert (status, "clip = 0.2" in error) == (2, True)


def test_commas_in_brackets_and_quotes_belong_to_a_value():
    values = ["[2,1,0]", "(3,2,1)", '"x,y"', "[{a=1},{b=[2,3]}]", "bob's", "al's", ""]
    assert variation(f"a={','.join(values)}") == ("a", values)


def test_a_value_stays_text_in_a_folders_name_and_in_a_command(chinchon):
    odd = "$(x) <b>;'"
    shutil.copytree(f"{A}/seed_0", odd)
    flags = ["--vary", f"init=out/../{odd}", "--import", "json", "--seed", 7, "--commands"]
    lines = chinchon("sweep", "sasaki", "--seeds", 2, "--out", "a b", *flags)[1].splitlines()
    variant = "a b/init=out%2F..%2F%24%28x%29%20%3Cb%3E%3B%27"
    assert shlex.split(lines[1]) == [
        *("chinchon", "train", f"{variant}.toml", "--out", f"{variant}/seed_1", "--seed", "8"),
        *("--resume", "--import", "json"),
    ]
    assert load_config(f"{variant}.toml").init == f"out/../{odd}"
    assert sweep("sasaki", "c", 1, launch=False)["runs"][0]["folder"] == "c/default/seed_0"


def test_the_difference_is_that_of_the_seeds_means_on_common_deals():
    result = compare(A, B, "greedy", games=40, seed=3, samples=True)
    for entry in result["results"]:
        alone = evaluate(entry["agent"], "greedy", games=40, seed=3, samples=True)["results"][0]
        assert entry["samples"] == alone["samples"]
    means = np.reshape([entry["mean_reward"] for entry in result["results"]], (2, 2)).mean(1)
    assert result["difference"] == pytest.approx(means[0] - means[1])
    assert result["ci95"][0] < result["difference"] < result["ci95"][1]
    assert (result["covers"], result["warnings"]) == ("deals and seeds", [])
    assert compare(B, A, "greedy", games=40, seed=3)["ci95"] == pytest.approx(
        -np.flip(result["ci95"])
    )


def test_one_seed_gets_an_interval_over_deals_alone_and_a_warning(chinchon):
    result = compare(A, f"{B}/seed_0", games=8)
    assert (result["covers"], result["chance_a_beats_b"]) == ("deals", None)
    assert (
        f"Warning: {B}/seed_0: only one seed"
        in chinchon("compare", A, f"{B}/seed_0", "--games", 8)[1]
    )
    assert compare(A, "greedy", games=8)["covers"] == "deals and seeds"
    assert (
        "expert is better"
        in chinchon("compare", "expert", "random", "--game", "sasaki", "--games", 200)[1]
    )


def test_an_open_case_says_what_would_settle_it():
    plans = {"more_seeds": 1, "more_games": 2_000, "more_of_both": {"seeds": 1, "games": 400}}
    assert (
        "about 1 more seed a side, or 2,000 more games a seed, or 1 more seed together with 400 "
        "more games would settle it"
    ) in as_text(compare(A, B, games=8) | {"ci95": [-1, 1]} | plans)


def test_a_missing_or_unfinished_seed_is_named(chinchon):
    shutil.rmtree(f"{A}/seed_1")
    newest(f"{B}/seed_0").unlink()
    for command in ("compare", "crossplay"):
        printed = chinchon(command, A, B, "--games", 8)[1]
        assert f"{A}/seed_1 is missing" in printed
        assert f"{B}/seed_0 is unfinished" in printed
    newest(f"{B}/seed_1").unlink()
    with pytest.raises(ValueError, match="no finished seed"):
        compare(A, B)
    with pytest.raises(ValueError, match="name one of its variants"):
        compare("out", A)


def test_sides_of_different_games_or_rules_are_refused(runs, tiny):
    night = train(tiny("sasaki", steps=1, rules={"night": True}), "night", quiet=True)
    with pytest.raises(ValueError, match="the games differ"):
        compare(A, runs["chinchon"])
    with pytest.raises(ValueError, match=r"the rules differ.*night=False.*night=True"):
        compare(A, night)
    assert compare(A, night, rules={"night": True}, games=8)["rules"]["night"] is True


def test_the_report_draws_each_sides_curves_by_steps_and_by_seconds(chinchon):
    printed = chinchon("compare", A, B, "--games", 16, "--report", "page.html", "--json")[1]
    points = [point for point in json.loads(printed)["curves"] if point["agent"] == f"{A}/seed_1"]
    steps = [int(path.stem[5:]) for path in own_checkpoints(Path(A, "seed_1"))]
    assert [point["steps"] for point in points] == steps
    assert points[0]["seconds"] == 0 < points[-1]["seconds"]
    page = Path("page.html").read_text()
    assert (page.count("<polygon"), "by steps" in page, "by seconds" in page) == (4, True, True)


def test_results_load_into_pandas():
    pandas = pytest.importorskip("pandas")
    for result, rows in (
        (compare(A, B, games=8), 4),
        (crossplay([A], games=8), 4),
        (evaluate("greedy", games=4), 3),
    ):
        assert pandas.json_normalize(result["results"])["mean_reward"].shape == (rows,)


def retrain(run, **changes):
    config = load_config(Path(run, "config.toml"), **changes)
    shutil.rmtree(run)
    return train(config, run, quiet=True)


def test_runs_of_one_training_seed_count_once():
    for run in ("seed_0", "seed_1", "seed_2"):
        shutil.copytree(f"{A}/seed_0", f"same/{run}")
    result, alone = (compare(side, "greedy", games=8) for side in ("same", f"{A}/seed_0"))
    assert (result["covers"], result["ci95"]) == ("deals", alone["ci95"])
    assert "same/seed_2 has the same training seed" in result["warnings"][1]


def test_a_seed_is_found_under_any_number():
    shutil.copytree(A, "mine")
    Path("mine/seed_1").rename("mine/seed_2024")
    result = compare("mine", "greedy", games=8)
    assert (result["sides"][0]["seeds"], result["warnings"]) == (2, [])


def test_the_seeds_of_a_side_share_a_config():
    retrain(f"{A}/seed_1", learning_rate=0.5)
    with pytest.raises(ValueError, match=r"learning_rate = 0.01, and .*seed_1 has 0.5"):
        compare(A, B)


def test_a_side_with_a_diverged_seed_gets_no_verdict():
    def spoil(metrics, network):
        next(network.parameters()).data.fill_(np.nan)

    config = load_config(f"{A}/seed_1/config.toml", seed=2)
    with pytest.raises(OSError, match="NaN"):
        train(config, f"{A}/seed_2", quiet=True, callbacks=[spoil])
    result = compare("expert", A, "greedy", games=200)
    assert (result["difference"], result["better"]) == (None, None)
    assert "seed_2 has diverged" in as_text(result)
    assert "is better" not in as_text(result)

    train(config, f"{A}/seed_2", resume=True, quiet=True)
    assert compare("expert", A, "greedy", games=200)["better"] == "expert"
    newest(f"{A}/seed_2").unlink()
    result = compare("expert", A, "greedy", games=200)
    assert (result["ci95"][0] > 0, result["better"]) == (True, None)


def test_a_curve_ends_at_its_side_s_line_of_the_table():
    Path(A, "seed_0", "metrics.jsonl").unlink()
    result = compare(A, B, games=16, curves=True)
    for side in result["sides"]:
        *_, last = (point for point in result["bands"] if point["side"] == side["name"])
        assert (last["mean_reward"], last["ci95"]) == (side["mean_reward"], side["ci95"])
        assert last["seconds"] > 0


def test_a_curve_by_seconds_goes_on_after_its_quickest_seed():
    for seed, seconds in enumerate((10, 90)):
        path = Path(A, f"seed_{seed}", "metrics.jsonl")
        *_, last = read_metrics(path.parent)
        path.write_text(json.dumps(last | {"seconds": seconds}) + "\n")
    assert compare(A, "greedy", games=8, curves=True)["bands"][-1]["seconds"] == 50


def test_a_variant_is_called_what_it_is_and_its_seeds_keep_its_suffix(chinchon):
    assert "is a sweep's variant" in chinchon("eval", A)[2]
    names = [agent["name"] for agent in crossplay([f"{A}+sample", A], games=8)["agents"]]
    assert names == [f"{A}/seed_{k}{suffix}" for suffix in ("+sample", "") for k in (0, 1)]
    assert "unknown agent 'typo1'" in chinchon("crossplay", "typo1", "typo2")[2]


def test_commands_are_printed_for_machines_with_more_memory(monkeypatch):
    monkeypatch.setattr("chinchon_env.memory._rooms", lambda: [(1e8, "here")])
    config = load_config("sasaki", games=65_536, width=2_048)
    assert len(sweep(config, "big", 2, launch=False)["runs"]) == 2
    with pytest.raises(ValueError, match="of memory"):
        sweep(config, "big", 2)
