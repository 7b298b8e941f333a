"""The rules, the prompts and the parser for language models."""

import json
import random
import re

import pytest

from chinchon_env import chinchon_v0, make_agent, sasaki_v0, text

TABLES = [sasaki_v0.env, chinchon_v0.env, lambda: chinchon_v0.env(num_players=4, deck=50, limit=30)]


def views(env, seed):
    """All the seats' views, at each move of a game that soon ends."""
    rng = random.Random(seed)
    bot = make_agent("greedy", env)
    env.reset(seed=seed)
    while True:
        yield [json.loads(json.dumps(env.view(agent))) for agent in env.possible_agents]
        if any(env.terminations.values()):
            return
        obs = env.observe(env.agent_selection)
        legal = obs["action_mask"].nonzero()[0]
        env.step(rng.choice(legal) if rng.random() < 0.3 else bot.act(obs))


@pytest.mark.parametrize("table", TABLES)
def test_a_prompt_lists_the_legal_moves_and_each_is_read_back(table):
    for view in (view for seed in range(3) for own in views(table(), seed) for view in own):
        assert re.findall(r"\[(.*?)\]", text.prompt(view)) == view["legal"]
        assert "[" not in text.prompt(view, legal=False)
        assert [text.parse(f"[{move.swapcase()}]", view) for move in view["legal"]] == view["legal"]


def test_a_chinchon_prompt_tells_the_position():
    env = chinchon_v0.env(episode="deal")
    deal = {"hands": ["2b 3b 4b 5c 6e 7o 12o", "7c 10c 7e 2c 11c 5e 12b"], "pile": "4o", "first": 0}
    env.reset(seed=0, options={"deal": deal})
    for move in ("draw:discard", "discard:7o", "draw:discard", "discard:12b"):
        env.step(env.action_id(move))
    prompt = text.prompt(env.view("player_0"))
    for fact in (
        "player_0 discards 7o; player_1 takes 7o from the pile; player_1 discards 12b.",
        "Its top card is 12b.",
        "player_1 holds 7 cards, among them 7o from the pile.",
        "Your hand: 4o 12o 5c 6e 2b 3b 4b.",
        "Its best melds: 2b 3b 4b. Loose: 4o 12o 5c 6e, worth 25.",
    ):
        assert fact in prompt
    assert not re.search(r"\b(7c|10c|7e|2c|11c|5e)\b", prompt)


def test_a_sasaki_prompt_keeps_telling_a_seat_its_team():
    phrases = "no red ten", "one red ten", "both red tens"
    for seed in range(12):
        game = list(views(sasaki_v0.env(), seed))
        dealt = [len({"10H", "10D"} & set(view["hand"])) for view in game[0]]
        for view in (view for own in game for view in own):
            assert f"You were dealt {phrases[dealt[view['seat']]]}" in text.prompt(view)


@pytest.mark.parametrize(
    ("answer", "read"),
    [
        ("I would [play:7], but no: [ PASS ]", "pass"),
        ("[[play:4-4-A]] as in [1]", "play:4-4-A"),
        ("[**play: A 4 4**]", "play:4-4-A"),
        ("pass", "no move in square brackets"),
        ("[pass] or rather [play:8]", "play:8 is not legal now"),
        ("[pass] or rather [play:2]", "'play:2' is not the name of a move"),
        ("[my move]", "'my move' is not the name of a move"),
        ("[" * 100_000, "no move in square brackets"),
    ],
    ids=lambda value: value[:20],
)
def test_an_answer_s_last_move_counts(answer, read):
    view = next(views(sasaki_v0.env(), 0))[0] | {"legal": ["pass", "play:7", "play:4-4-A"]}
    if read in view["legal"]:
        assert text.parse(answer, view) == read
    else:
        with pytest.raises(ValueError, match=read):
            text.parse(answer, view)


def test_the_rules_are_those_in_force_and_those_that_play_shows(chinchon, monkeypatch):
    rules = text.rules(chinchon_v0.env(deck=50, limit=70))
    assert "reaches 70" in rules and "j1 or j2" in rules
    answers = iter(["rules", "quit"])
    monkeypatch.setattr("builtins.input", lambda *prompt: next(answers))
    shown = chinchon("play", "--rule=deck=50", "--rule=limit=70", "--against=random")[1]
    assert all("".join(rule.split()) in "".join(shown.split()) for rule in rules.splitlines())
