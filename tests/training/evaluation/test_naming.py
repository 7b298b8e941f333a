"""It is never in doubt which agent, and which checkpoint, was scored."""

import csv
import json
import pickle
import shutil
import zipfile
from pathlib import Path

import pytest
import torch

from chinchon_env import make_agent, sasaki_v0
from chinchon_env.records import read_records
from chinchon_training import evaluate, load_agent, tournament
from chinchon_training.evaluation.report.text import as_csv
from chinchon_training.storage.runs import own_checkpoints

FEW = {"game": "sasaki", "games": 8}


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("word", ["pretrained", "random", "Expert", "search:2"])
def test_a_word_that_is_also_a_run_is_refused_with_both_ways_to_say_which(chinchon, runs, word):
    shutil.copytree(runs["sasaki"], word)
    for command in (["eval", word], ["tournament", "greedy", word], ["exploit", word]):
        status, _, error = chinchon(*command, "--game", "sasaki")
        assert status == 2
        assert f"./{word} " in error
        assert f"builtin:{word} " in error
    for spec in (Path(word), f"./{word}"):
        result = evaluate(spec, "greedy", **FEW)
        assert (result["agent"], result["details"]["run"]) == (f"./{word}", word)
    result = evaluate(f"builtin:{word}", "greedy", **FEW)
    assert result["agent"] == word.replace("pretrained", "pretrained-3")
    assert "run" not in result["details"]


def test_default_opponents_and_other_folders_cause_no_doubt(runs):
    shutil.copytree(runs["sasaki"], "random")
    Path("greedy").mkdir()
    first = evaluate("greedy", **FEW)["results"][0]
    assert (first["against"], first["opponent"]) == ("random", {"kind": "baseline"})


@pytest.mark.parametrize("word", ["greedy", "pretrained", "search:2", "json:loads"])
def test_a_path_is_never_a_name(word):
    with pytest.raises(ValueError, match="no run or checkpoint"):
        evaluate(Path(word), **FEW)


def test_the_text_names_each_checkpoints_step(chinchon, runs):
    shutil.copytree(runs["sasaki"], "died")
    for path in own_checkpoints(Path("died"))[1:]:
        path.unlink()
    out = chinchon("eval", "died", "--against", runs["sasaki"], "--games", 8)[1]
    assert "died is the checkpoint at step 0, before the end of its run" in out
    steps = int(own_checkpoints(runs["sasaki"])[-1].stem.removeprefix("step_"))
    assert f"{runs['sasaki']} is the checkpoint at step {steps:,} (" in out


def test_a_plain_folder_gives_its_latest_checkpoint(runs):
    first, *_, last = own_checkpoints(runs["sasaki"])
    Path("plain").mkdir()
    shutil.copy(first, "plain/step_9.safetensors")
    shutil.copy(last, "plain/step_10.safetensors")
    assert evaluate("plain", "greedy", games=8)["details"]["file"] == "step_10.safetensors"


def test_a_file_in_any_folder_called_checkpoints_is_not_taken_for_a_run(runs):
    Path("checkpoints").mkdir()
    shutil.copy(own_checkpoints(runs["sasaki"])[0], "checkpoints/best.safetensors")
    assert "run" not in evaluate("checkpoints/best.safetensors", "greedy", games=4)["details"]


def test_a_tournament_goes_on_without_a_damaged_checkpoint(runs, caplog):
    paths = own_checkpoints(shutil.copytree(runs["sasaki"], Path("run")))
    paths[-1].write_bytes(paths[-1].read_bytes()[:999])
    entrants = tournament(["run"], games=4)["agents"]
    assert [entrant["file"] for entrant in entrants] == [path.name for path in paths[:-1]]
    assert paths[-1].name in caplog.text


def test_entrants_get_distinct_names_or_those_of_a_dict():
    good, bad = (lambda env, seed, n=n: make_agent(n, env, seed) for n in ("expert", "random"))
    result = tournament([good, bad, "greedy", "greedy"], game="sasaki", games=200)
    rows = list(csv.DictReader(as_csv(result).splitlines()))
    assert [row["agent"] for row in rows] == ["<lambda>", "<lambda> (2)", "greedy", "greedy (2)"]
    assert float(rows[0]["rating"]) > float(rows[2]["rating"]) > float(rows[1]["rating"])
    result = tournament({"mine": good, "theirs": bad}, game="sasaki", games=200)
    assert [entry["agent"] for entry in result["ratings"]] == ["mine", "theirs"]

    result = evaluate(good, [bad, bad], record="games.jsonl", **FEW)
    assert [entry["against"] for entry in result["results"]] == ["<lambda> (2)", "<lambda> (3)"]
    assert all(len(set(record.agents)) == 2 for record in read_records("games.jsonl"))
    assert evaluate(good, {"weak": bad}, **FEW)["results"][0]["against"] == "weak"


@pytest.mark.parametrize("spec", ["pretrained", "expert"])
def test_our_own_agent_objects_know_their_game_and_score_as_their_names_do(spec):
    by_object = evaluate(load_agent(spec, sasaki_v0.env()), "random", games=40)
    by_name = evaluate(spec, "random", game="sasaki", games=40)
    assert by_object["results"] == by_name["results"]


def test_a_suffix_makes_one_agent_draw_its_moves(runs):
    run = str(runs["sasaki"])
    best, drawn = (evaluate(spec, run, games=12) for spec in (run, f"{run}+sample"))
    assert (drawn["details"]["sample"], drawn["results"][0]["opponent"]["sample"]) == (True, False)
    assert best["results"][0]["mean_reward"] == 0 != drawn["results"][0]["mean_reward"]
    by_flag = evaluate(run, "greedy", games=8, sample=True)["results"]
    assert evaluate(f"{run}+sample", "greedy", games=8)["results"] == by_flag
    assert all(entrant["sample"] for entrant in tournament([f"{run}+sample"], games=4)["agents"])
    with pytest.raises(ValueError, match="goes on a trained agent"):
        evaluate("greedy+sample")


def test_a_run_whose_name_ends_as_the_suffix_is_a_run_unless_that_is_in_doubt(runs):
    shutil.copytree(runs["sasaki"], "run+sample")
    assert evaluate("run+sample", "greedy", games=4)["details"]["sample"] is False
    shutil.copytree(runs["sasaki"], "run")
    with pytest.raises(ValueError, match=r"say run\+sample/"):
        evaluate("run+sample", "greedy", games=4)
    assert evaluate("run+sample/", "greedy", games=4)["details"]["run"] == "run+sample"


def test_other_libraries_models_are_called_what_they_are(chinchon):
    with zipfile.ZipFile("ppo.zip", "w") as archive:
        for name in ("data", "policy.pth", "_stable_baselines3_version"):
            archive.writestr(name, "")
    torch.save({"weight": torch.ones(1)}, "weights.pt")
    Path("agent.pkl").write_bytes(pickle.dumps({}))
    torch.export.save(torch.export.export(torch.nn.ReLU(), (torch.ones(1),)), "program.pt2")
    for name, what in (
        ("program.pt2", "torch.export"),
        ("ppo.zip", "Stable-Baselines3"),
        ("weights.pt", "pickle"),
        ("agent.pkl", "pickle"),
    ):
        status, _, error = chinchon("eval", name)
        assert status == 2
        assert what in error
        assert "--loader" in error
        assert "damaged" not in error


def test_rules_are_read_as_a_config_reads_them(chinchon, runs):
    rules = ["--rule", "episode=DEAL", "--rule", "limit=1e2", "--games", 4, "--json"]
    found = json.loads(chinchon("eval", runs["chinchon"], "--against", "greedy", *rules)[1])[
        "rules"
    ]
    assert (found["episode"], found["limit"]) == ("deal", 100)


def test_a_tournament_counts_its_entrants_before_it_reads_any():
    Path("many").mkdir()
    for number in range(101):
        Path(f"many/{number}.safetensors").write_text("never read")
    with pytest.raises(ValueError, match="2 to 100 agents, not 101"):
        tournament(["many"])
