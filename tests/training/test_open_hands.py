"""Under `open_hands` our networks read the hands, and results say so."""

import numpy as np
import pytest
import torch

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_env.records import read_records
from chinchon_training import Config, evaluate, load_agent, make_network, train
from chinchon_training.export import export

GAMES, OPEN = {"chinchon": chinchon_v0, "sasaki": sasaki_v0}, {"open_hands": True}
NETWORKS = [
    *[("chinchon", name) for name in ("card_scorer", "lookahead_scorer", "mlp", "attention")],
    *[("sasaki", name) for name in ("move_scorer", "gated_scorer", "recurrent")],
]


def some_positions(game, moves=9):
    games = GAMES[game].batch(32, **OPEN)
    step, agent = games.reset(seed=0), load_agent("greedy", games)
    for _ in range(moves):
        step = games.step(agent.act(step._asdict()))
    obs = {"observation": step.observation, "action_mask": step.action_mask}
    obs |= {name: games.extra(name) for name in games.extra_spaces}
    return games, obs | {"slot": np.arange(32), "first": np.ones(32, bool)}


@pytest.mark.parametrize(("game", "network"), NETWORKS)
def test_every_network_learns_to_read_them(game, network, tiny, tmp_path):
    run = train(tiny(game, network=network, rules=OPEN), tmp_path, quiet=True)
    games, obs = some_positions(game)
    agent = load_agent(run, games)
    assert (agent.probs(obs) != agent.probs(obs | {"hands": obs["hands"][::-1]})).any()
    with pytest.raises(ValueError, match="needs the option open_hands"):
        load_agent(run, GAMES[game].env())
    assert "hands" not in make_network(GAMES[game].env(), network).extras


@pytest.mark.parametrize("game", GAMES)
def test_a_run_is_scored_searched_and_exported_with_them(game, tiny, tmp_path, chinchon):
    rules = OPEN | ({"episode": "deal"} if game == "chinchon" else {})
    run = train(tiny(game, rules=rules, init="pretrained"), tmp_path / "run", quiet=True)
    result = evaluate(f"{run}+search:2", "expert", games=4, record=tmp_path / "games")
    assert (
        result["rules"]["open_hands"] and next(read_records(tmp_path / "games")).rules["open_hands"]
    )
    assert "open_hands" in chinchon("eval", run, "--against=random", "--games=4")[1]
    export(run, tmp_path / "model.onnx")
    games, obs = some_positions(game)
    ours, exported = (load_agent(path, games) for path in (run, tmp_path / "model.onnx"))
    assert exported.probs(obs) == pytest.approx(ours.probs(obs), abs=1e-3)
    with pytest.raises(ValueError, match="open_hands=true"):
        train(tiny(game, init=str(run)), tmp_path / "closed", quiet=True)


def test_tables_may_differ_in_size_but_not_in_secrecy(tiny, tmp_path):
    tables = [{"num_players": 2}, {"num_players": 3}]
    run = train(tiny(rules=OPEN, tables=tables, opponents=["self", "past"]), tmp_path, quiet=True)
    assert evaluate(run, "random", rules={"num_players": 4, "episode": "deal"}, games=4)["results"]
    with pytest.raises(ValueError, match="same at all tables"):
        Config("chinchon", tables=[{}, OPEN])


def test_sasaki_s_answers_are_the_engine_s_legal_plays():
    games, obs = some_positions("sasaki", moves=12)
    actions = load_agent("greedy", games).act(obs)
    given = map(torch.as_tensor, (obs["observation"], obs["hands"], np.arange(32), actions))
    can_answer = make_network(games).open_hands(*given)[1]["answers"][:, :2].any(1)
    movers, after = games.observe().player.copy(), games.step(actions)
    plays = [a for a in range(after.action_mask.shape[1]) if games.action_name(a)[:4] == "play"]
    is_asked = np.isin(actions, plays) & (after.player == (movers + 1) % 4)
    is_asked &= after.action_mask[:, games.action_id("pass")] == 1
    assert is_asked.sum() > 5
    assert can_answer[is_asked].tolist() == after.action_mask[is_asked][:, plays].any(1).tolist()
