"""Under `open_hands` a seat is shown the others' hands, and otherwise never."""

import gymnasium
import numpy as np
import pytest

from chinchon_env import chinchon_v0, determinize, make_agent, sasaki_v0, text
from chinchon_env.display.scene import BACK
from chinchon_env.envs.rendering import scene_of

TABLES = [
    (sasaki_v0, {}),
    (chinchon_v0, {"limit": 30}),
    (chinchon_v0, {"num_players": 4, "preset": "spain", "limit": 30, "reentries": 0}),
]


def positions(module, rules, episodes=3):
    env = module.env(open_hands=True, extras=["hands", "history"], **rules)
    agent = make_agent("greedy", env)
    for seed in range(episodes):
        env.reset(seed=seed)
        while not env.terminations["player_0"]:
            yield env
            env.step(agent.act(env.observe(env.agent_selection)))


@pytest.mark.parametrize(("module", "rules"), TABLES)
def test_each_hand_is_its_holder_s_own_block_counted_from_the_observer(module, rules):
    for env in positions(module, rules):
        seats, block = len(env.possible_agents), env.observation_layout["hand"].slice
        seen = [env.observe(agent) for agent in env.possible_agents]
        views = [env.view(agent) for agent in env.possible_agents]
        for seat, obs in enumerate(seen):
            others = [(seat + steps) % seats for steps in range(1, seats)]
            hands = [
                seen[o]["observation"][block] for o in others if o not in views[0].get("out", ())
            ]
            assert np.array_equal(obs["hands"][: len(hands)], hands)
            assert not obs["hands"][len(hands) :].any()
            assert obs["hands"] in env.observation_space("player_0")["hands"]
            assert views[seat]["hands"] == [view["hand"] for view in views]


@pytest.mark.parametrize(("module", "rules"), TABLES)
def test_imagined_games_keep_the_hands_but_not_the_stock(module, rules):
    stocks_differ = False
    for env in positions(module, rules):
        obs = env.observe(agent := env.agent_selection)
        worlds, other = determinize(env, obs, 2, seed=0), env.resample(agent, seed=1)
        assert (worlds.observe().observation == obs["observation"]).all()
        assert (worlds.extra("hands") == obs["hands"]).all()
        assert other.view(agent) == env.view(agent)
        stocks_differ |= (
            not np.array_equal(*worlds.state()) and (other.state() != env.state()).any()
        )
    assert stocks_differ == (module is chinchon_v0)


@pytest.mark.parametrize(("module", "rules"), TABLES)
def test_hands_that_do_not_fit_are_refused(module, rules):
    env = next(positions(module, rules))
    obs = env.observe(env.agent_selection)
    for hands in (0 * obs["hands"], obs["hands"][:, ::-1], obs["hands"][:, :5], obs["hands"][1:]):
        with pytest.raises(ValueError, match="hands"):
            determinize(env, obs | {"hands": hands})


@pytest.mark.parametrize("module", [chinchon_v0, sasaki_v0])
def test_every_interface_offers_them_only_under_the_option(module):
    name = f"chinchon_env/{module.env().game_name.title()}-v0"

    def of_batch(make, **rules):
        (games := make(2, **rules)).reset(seed=0)
        return games.extra("hands")

    def first(env):
        return env.reset(seed=0)[0]

    for hands_of in (
        lambda **r: of_batch(module.batch, **r),
        lambda **r: of_batch(module.parallel_batch, **r),
        lambda **r: first(module.parallel_env(extras=["hands"], **r))["player_1"]["hands"],
        lambda **r: first(gymnasium.make(name, extras=["hands"], **r))["hands"],
        lambda **r: first(gymnasium.make_vec(name, 2, extras=["hands"], **r))["hands"],
    ):
        assert hands_of(open_hands=True).any(-1).all()
        with pytest.raises(ValueError, match="needs the option open_hands"):
            hands_of()
    (env := module.env()).reset(seed=0)
    assert "hands" not in env.extra_spaces and "hands" not in env.view("player_0")


def test_words_and_pictures_show_them():
    env = chinchon_v0.env(open_hands=True, render_mode="ansi", render_seat=0)
    env.reset(seed=0)
    for shown in (env.render(), text.prompt(env.view("player_0"))):
        assert all(card in shown for card in env.view("player_1")["hand"])
    assert "lie open" in text.rules(env) and "lie open" not in text.rules(chinchon_v0.env())


@pytest.mark.parametrize("module", [chinchon_v0, sasaki_v0])
def test_the_table_is_drawn_from_the_viewer_s_seat(module):
    (games := module.batch(1, open_hands=True)).reset(seed=0)
    scene = scene_of(games._simulator, 0, 1)
    assert scene.viewer == 1
    assert not any(BACK in group.cards for seat in scene.seats for group in seat.groups)


def test_openspiel_s_tensor_has_them():
    pyspiel = pytest.importorskip("pyspiel")
    import chinchon_env.openspiel  # noqa: F401

    state = pyspiel.load_game("sasaki", {"open_hands": True}).new_initial_state()
    while state.is_chance_node():
        state.apply_action(0)
    (env := sasaki_v0.env(open_hands=True, extras=["hands"])).reset(seed=0)
    obs = env.observe("player_2")
    assert state.observation_tensor(2) == [*obs["observation"], *obs["hands"].flat]
