"""A game that breaks the contract is told which function did, and how."""

import copy
import pickle
import subprocess
import sys
from typing import Annotated

import numpy as np
import pytest

from chinchon_env import check_game, register_game
from chinchon_env.custom import Feature, State, allow, ask, compiled, finish, random_below
from chinchon_env.spec.registry import GAMES
from examples.kuhn_poker import kuhn_poker

FAULTS = [
    ("begin", "left no legal action"),
    ("begin", "finished the episode before any decision"),
    ("begin", "two games of one seed differ in `coins`"),
    ("begin", "asked a seat that the game does not have"),
    ("begin", "allowed a number that is no action's"),
    ("apply", "IndexError"),
    ("apply", "ZeroDivisionError"),
    ("apply", "not finished after `max_moves`"),
    ("apply", "outside the bounds `rewards`"),
    ("apply", "do not add up to 0"),
    ("apply", "left no legal action"),
    ("observe", "IndexError"),
    ("observe", "wrote 2 into `coin`, whose bounds are 0 and 1"),
    ("observe", "changed the state's `coins`"),
]
SOUND, FLAGS = 99, Annotated[np.ndarray, bool, 2]


class Table(State):
    coins: Annotated[np.ndarray, np.float64, 2]


@compiled
def fault_of(game):
    """The seed chooses the fault, so that all take one compilation."""
    return np.int64(game.seed) - 1


def begin(game):
    fault = fault_of(game)
    game.coins[0] += np.random.random() if fault == 2 else random_below(game, 2)
    ask(game, 2 if fault == 3 else 0)
    if fault != 0:
        allow(game, 2 if fault == 4 else 0)
    if fault == 1:
        finish(game)


def apply(game, action):
    fault = fault_of(game)
    game.coins[2 if fault == 5 else 1] = 1 // (fault - 6)
    game.rewards[0] = 5 if fault == 8 else 1
    game.rewards[1] = 0 if fault == 9 else -game.rewards[0]
    if fault == 7:
        allow(game, 0)
    elif fault != 10:
        finish(game)


def observe(game, seat, out):
    fault = fault_of(game)
    out[1 if fault == 11 else 0] = 2 if fault == 12 else game.coins[0]
    if fault == 13:
        game.coins[1] += 1


RULES = {"begin": begin, "apply": apply, "observe": observe, "state": Table, "seats": 2}
RULES |= {"actions": ["go", "stop"], "rewards": (-1, 1), "max_moves": 3}
RULES |= {"observation": [Feature("coin", 1, "heads")]}


@pytest.fixture(scope="module")
def coins():
    yield register_game("coins", **RULES)
    del GAMES["coins"]


@pytest.mark.parametrize("fault", range(len(FAULTS)))
def test_a_breach_is_named(coins, fault):
    function, cause = FAULTS[fault]
    with pytest.raises(ValueError, match=f"^coins: {function} breaks the contract: .*{cause}"):
        check_game("coins", 10, seed=fault + 1)


def test_later_play_is_guarded_too(coins):
    (games := coins.batch(4)).reset(seed=[8] * 4)
    with pytest.raises(ValueError, match="max_moves"):
        for _ in range(3):
            games.step([0] * 4)


def test_an_episode_begins_with_its_fields_at_zero(coins):
    (games := coins.batch(64)).reset(seed=SOUND)
    assert {float(games.step([0] * 64).observation.max()) for _ in range(5)} == {1}


def test_code_that_does_not_compile_is_named_with_its_line():
    def unmarked(game):
        return 0

    def begin(game):
        allow(game, unmarked(game))

    with pytest.raises(
        ValueError, match=r"begin does not compile: .*unmarked.*@compiled.*contract.py, line \d"
    ):
        register_game("broken", **RULES | {"begin": begin})
    assert "broken" not in GAMES


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "sasaki"}, "built-in"),
        ({"name": "My Game"}, "lower-case"),
        ({"seats": 5}, "seats"),
        ({"actions": ["go", "Go"]}, "name of its own"),
        ({"actions": "go"}, "list of 1 to 256"),
        ({"secret": ["went"]}, "secret action"),
        ({"rewards": (0, 1)}, "least reward"),
        (
            {"state": type("Bad", (State,), {"__annotations__": {"moves": int}})},
            "`moves` of its own",
        ),
        ({"state": type("Bad", (State,), {"__annotations__": {"hand": list}})}, "`hand` must be"),
        ({"state": type("Bad", (State,), {"__annotations__": {"up": FLAGS}})}, "`up` must be"),
        ({"state": dict}, "subclass of State"),
        ({"observation": [("coin", 1)]}, "list of Features"),
        ({"apply": begin}, r"apply must be a plain function of \(game, action\)"),
    ],
)
def test_a_bad_argument_is_named(change, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        register_game(**{"name": "bad"} | RULES | change)


@pytest.mark.parametrize("name", ["chinchon", "sasaki"])
def test_our_own_games_pass(name):
    assert check_game(name, 20) is None


def test_an_environment_can_be_copied_and_pickled():
    (env := kuhn_poker.env()).reset(seed=0)
    for other in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert other.state().tolist() == env.state().tolist()


def test_a_field_s_wrong_name_and_an_idle_observe_are_named():
    def misspelt(game, seat, out):
        out[0] = game.coin[0]

    def idle(game, seat, out):
        pass

    for observe, cause in ((misspelt, "uses 'coin', which is no field"), (idle, "never writes")):
        with pytest.raises(ValueError, match=f"observe .*{cause}"):
            register_game("broken", **RULES | {"observe": observe})


def test_a_second_process_compiles_nothing():
    code = "import examples.kuhn_poker, chinchon_env.spec.registry as r\n"
    code += "k = r.find_game('kuhn_poker').kernels\n"
    code += "print(sum(len(f.stats.cache_misses) for f in (k.start, k.advance, k.observe)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "0\n"


def test_a_file_of_an_unregistered_game_says_to_import_it(chinchon, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in ("train kuhn_poker --steps 1 --out run", "eval run --games 4 --record games"):
        assert chinchon(*line.split())[0] == 0
    monkeypatch.delitem(GAMES, "kuhn_poker")
    for line in (
        "eval run",
        "score games",
        "export run --out a.onnx",
        "dataset --from games --out a.jsonl",
    ):
        assert "--import" in chinchon(*line.split())[2], line
