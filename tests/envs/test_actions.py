"""Any library's integer is played by every adapter, and nothing else ever forfeits."""

import gymnasium
import numpy as np
import pytest

from chinchon_env import IllegalActionError, chinchon_v0

ID, TAKE = "chinchon_env/Chinchon-v0", 1  # `draw:discard` is legal at the start of any deal


class Foreign:
    """An array of a library that NumPy can read, as JAX's."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return np.array(self.values)


class OnDevice(Foreign):
    """A tensor that NumPy may not read, as torch's on a GPU."""

    def __array__(self, dtype=None, copy=None):
        raise TypeError("can't convert cuda:0 device type tensor to numpy")

    def item(self):
        return np.array(self.values).item()

    def tolist(self):
        return self.values


class Index:
    def __index__(self):
        return TAKE


def tensor(values):
    return pytest.importorskip("torch").tensor(values)


def aec():
    env = chinchon_v0.env(illegal="forfeit")
    return env, env.step


def single():
    env = gymnasium.make(ID).unwrapped
    return env, env.step


def batch():
    games = chinchon_v0.batch(2, illegal="forfeit")
    return games, lambda action: games.step([TAKE, action])


def vector():
    envs = gymnasium.make_vec(ID, 2)
    return envs, lambda action: envs.step([TAKE, action])


ADAPTERS = [aec, single, batch, vector]
ARRAYS = [np.array, Foreign, OnDevice, tensor]


def after(adapter, action):
    env, step = adapter()
    env.reset(seed=0)
    step(action)
    return env.state().tobytes()


@pytest.mark.parametrize("adapter", ADAPTERS)
@pytest.mark.parametrize("array", ARRAYS)
def test_a_one_element_integer_is_played(adapter, array):
    expected = after(adapter, TAKE)
    assert expected != after(adapter, 0)
    for action in (array(TAKE), array([TAKE]), array([[TAKE]]), np.uint8(TAKE), Index()):
        assert after(adapter, action) == expected


@pytest.mark.parametrize("adapter", ADAPTERS)
@pytest.mark.parametrize("array", ARRAYS)
def test_another_type_is_both_kinds_of_error_and_never_a_forfeit(adapter, array):
    env, step = adapter()
    env.reset(seed=0)
    before = env.state()
    for action in (*map(array, (1.0, True, [1, 1], [])), 1.0, True, None, "draw:stock", [1], {}):
        with pytest.raises(TypeError, match="must be one integer") as error:
            step(action)
        assert isinstance(error.value, IllegalActionError)
    assert np.array_equal(env.state(), before)


@pytest.mark.parametrize("adapter", [batch, vector])
@pytest.mark.parametrize("array", [*ARRAYS, lambda values: np.array(values, object)])
def test_many_actions_may_be_any_library_s_array(adapter, array):
    env, _ = adapter()
    env.reset(seed=0)
    for wrong in ([1.0, 1.0], [True, True]):
        with pytest.raises(TypeError, match="must be 2 integers") as error:
            env.step(array(wrong))
        assert isinstance(error.value, IllegalActionError)
    env.step(array([TAKE, TAKE]))
    assert env.state().tobytes() == after(adapter, TAKE)


def test_the_vector_environment_takes_a_column_as_gymnasium_s_own_loop_does():
    envs, _ = vector()
    envs.reset(seed=0)
    envs.step(np.full((2, 1), TAKE))
    assert envs.state().tobytes() == after(vector, TAKE)


@pytest.mark.parametrize("has_memory", [False, True])
@pytest.mark.parametrize("array", [Foreign, tensor])
def test_an_agent_may_answer_with_one(has_memory, array):
    def outcome(answer):
        methods = {"act": lambda self, obs: answer(obs["action_mask"].argmax(-1).tolist())}
        agent = type("First", (), methods | ({"reset": lambda self: None} if has_memory else {}))
        env = gymnasium.make(ID, opponents=agent()).unwrapped
        env.reset(seed=0)
        for _ in range(4):
            env.step(env.action_masks().argmax())
        return env.view()

    assert outcome(array) == outcome(np.array)
