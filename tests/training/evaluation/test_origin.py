"""An agent keeps its rules, its way of playing and the deals that it has learnt, in every form."""

import json
import pickle

import numpy as np
import pytest

from chinchon_env import chinchon_v0, make_agent, sasaki_v0
from chinchon_env.records import read_records
from chinchon_training import (
    Search,
    compare,
    crossplay,
    evaluate,
    exploit,
    learn_belief,
    load_agent,
    save_checkpoint,
    tournament,
    train,
)
from chinchon_training.evaluation.report.text import as_csv, as_text
from chinchon_training.export import export
from chinchon_training.seeds import EVALUATION
from chinchon_training.storage.runs import newest_checkpoint

FEW = {"game": "sasaki", "games": 8}
BEYOND = EVALUATION + 100  # the records' 400 games


@pytest.fixture(scope="module")
def clone(tiny, records, tmp_path_factory):
    config = tiny("sasaki", algorithm="bc", network="mlp", algorithm_args={"records": records})
    return train(config, tmp_path_factory.mktemp("clone"), quiet=True)


@pytest.fixture(scope="module")
def argentine(tiny, tmp_path_factory):
    config = tiny(steps=1, rules={"preset": "argentina", "episode": "deal", "max_turns": 9})
    return train(config, tmp_path_factory.mktemp("argentine"), quiet=True)


def test_a_clone_is_never_scored_on_a_deal_of_its_records(clone, records, tmp_path):
    evaluate(clone, "greedy", record=tmp_path / "scored", **FEW)
    learnt, scored = (
        {(r.seed, r.episode) for r in read_records(p)} for p in (records, tmp_path / "scored")
    )
    assert scored == {(0, BEYOND), (0, BEYOND + 1)}
    assert not learnt & scored
    assert evaluate(clone, "greedy", seed=1, **FEW)["first_episode"] == EVALUATION


def test_no_command_and_no_role_meets_those_deals(clone):
    small = {"games": 8, "horizon": 8, "steps": 1, "monitor": ""}
    results = [
        evaluate("greedy", ["random", clone], **FEW),
        evaluate("greedy", "random", partner=clone, **FEW),
        tournament(["greedy", "random", clone], **FEW),
        compare("greedy", clone, **FEW),
        compare("greedy", "random", clone, **FEW),
        crossplay(["greedy", clone], **FEW),
        exploit(clone, settings=small, search_games=0, **FEW),
    ]
    assert {result["first_episode"] for result in results} == {BEYOND}


def test_whatever_is_made_from_a_clone_knows_its_deals(clone, tiny, tmp_path):
    env, paths = sasaki_v0.env(), [tmp_path / name for name in ("a.onnx", "b.safetensors", "c")]
    export(clone, paths[0])
    learn_belief(clone, paths[1], steps=1, games=2)
    tuned = train(tiny("sasaki", init=clone, steps=1), paths[2], quiet=True)
    loaded = load_agent(tuned, env)
    forms = [*paths, f"{clone}+search:1", loaded, Search(loaded, env, worlds=1)]
    forms += [save_checkpoint(tmp_path / "d.safetensors", loaded.network, env)]
    forms += [lambda env, seed: load_agent(clone, env)]
    assert {evaluate(form, "greedy", **FEW)["first_episode"] for form in forms} == {BEYOND}

    exported, obs = load_agent(paths[0], env), sasaki_v0.batch(4).reset(seed=0)._asdict()
    assert np.array_equal(pickle.loads(pickle.dumps(exported)).probs(obs), exported.probs(obs))


def test_a_preset_replaces_a_checkpoint_s_rules_whole(argentine):
    result = evaluate(argentine, "greedy", rules={"preset": "spain", "limit": 70}, games=4)
    assert (
        result["rules"]
        == chinchon_v0.env(preset="spain", limit=70, episode="deal", max_turns=9).rules
    )


def test_a_loaded_agent_keeps_its_rules(argentine):
    own = evaluate(argentine, "greedy", games=4)["rules"]
    for env in (chinchon_v0.env(), chinchon_v0.env(**own)):
        assert evaluate(load_agent(argentine, env), "greedy", games=4)["rules"] == own
    env = chinchon_v0.env(**own)
    for agent in (make_agent("expert", env), Search(load_agent("pretrained", env), env, worlds=1)):
        assert evaluate(agent, "greedy", games=4)["rules"] == own
    assert evaluate(make_agent("expert", chinchon_v0.env()), argentine, games=4)["rules"] == own


def test_a_clone_takes_its_records_rules_and_finds_an_agent_under_any_of_its_names(tiny, tmp_path):
    path, rules = tmp_path / "games", {"night": True}
    evaluate("pretrained", "greedy", rules=rules, sample=True, record=path, **FEW)
    arguments = {"records": path, "agent": "pretrained"}
    config = tiny("sasaki", algorithm="bc", algorithm_args=arguments, steps=1)
    run = train(config, tmp_path / "run", quiet=True)
    train(config.changed({"steps": 999}), run, resume=True, quiet=True)
    assert evaluate(run, "greedy", games=4)["rules"] == sasaki_v0.env(**rules).rules


def test_an_entrant_that_plays_away_from_home_is_named(argentine, runs):
    home, guest = (str(newest_checkpoint(run).path) for run in (argentine, runs["chinchon"]))
    result = tournament([home, guest, "greedy"], games=4)
    assert result["away"] == [guest]
    assert as_text(result).splitlines()[0].endswith(f"not trained on these rules: {guest}")


@pytest.mark.parametrize("algorithm", ["mmd", "nfsp"])
def test_a_mixed_policy_draws_its_moves_unless_told_otherwise(tiny, tmp_path, algorithm):
    run, env = (
        train(tiny("sasaki", algorithm=algorithm, steps=1), tmp_path, quiet=True),
        sasaki_v0.env(),
    )
    forms = (run, f"{run}+sample", f"{run}+best")
    own, drawn, best = (evaluate(form, "greedy", samples=True, **FEW) for form in forms)
    assert own["results"] == drawn["results"] != best["results"]
    assert [each["details"]["sample"] for each in (own, best)] == [True, False]
    assert (load_agent(run, env).sample, load_agent(run, env, sample=False).sample) == (True, False)


def test_every_output_says_who_drew_moves(chinchon, tmp_path):
    record, page = tmp_path / "games", tmp_path / "page.html"
    flags = ["--game", "sasaki", "--games", 8, "--sample", "--record", record, "--report", page]
    text = chinchon("eval", "pretrained", "--against", "greedy", *flags)[1]
    for output in (text, page.read_text()):
        assert "Drew moves by their probabilities: pretrained-3." in output
    assert set(json.loads(record.read_text().splitlines()[0])["agents"]) == {
        "pretrained-3+sample",
        "greedy",
    }
    assert "\npretrained-3+sample," in as_csv(
        tournament(["pretrained", "greedy"], sample=True, **FEW)
    )

    loaded = load_agent("pretrained", sasaki_v0.env())
    assert evaluate(loaded, "greedy", sample=True, **FEW)["details"]["sample"] is True
    assert loaded.sample is False
