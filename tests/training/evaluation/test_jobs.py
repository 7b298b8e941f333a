"""Jobs and concurrency change how long a scoring takes, and nothing else."""

import asyncio
import multiprocessing
import os
import threading

import pytest

import tests.own  # noqa: F401
from chinchon_env import AgentError
from chinchon_env.records import read_episodes
from chinchon_training import compare, crossplay, evaluate, exploit, tournament, train
from tests.scored_agents import Awaited, Drawing, InBatches, Steady

SASAKI = {"game": "sasaki", "seed": 5}


@pytest.mark.parametrize(
    ("agent", "games"),
    [("random", 4_400), ("pretrained+sample", 2_100), (InBatches, 80), (Drawing, 40)],
)
def test_any_number_of_jobs_gives_one_result_and_the_same_games(agent, games, tmp_path):
    def play(jobs):
        path = tmp_path / f"{jobs}.jsonl"
        settings = {"games": games, "jobs": jobs, "record": path, "samples": True}
        return evaluate(agent, "random", **settings, **SASAKI), sorted(path.read_text().split())

    assert play(1) == play(3)


@pytest.mark.parametrize(
    "play",
    [
        lambda **how: tournament([Drawing, InBatches, "random"], games=16, **how),
        lambda **how: crossplay([Drawing, InBatches], "random", games=16, **how),
        lambda **how: compare(Drawing, "random", InBatches, games=16, **how),
        lambda **how: evaluate(Drawing, ["random", InBatches], team=True, games=16, **how),
        lambda **how: evaluate(InBatches, "random", precision=0.15, **how),
    ],
)
def test_every_command_gives_one_result_in_jobs_and_threads(play):
    assert play(**SASAKI) == play(**SASAKI, jobs=2, concurrency=3)


def test_a_search_and_exploit_give_one_result_in_jobs(tiny):
    one, two = (
        evaluate("pretrained+search:2", "random", games=8, jobs=jobs, **SASAKI) for jobs in (1, 2)
    )
    assert one == two
    settings = {"config": tiny("sasaki", steps=1), "games": 8, "search_games": 0}
    one, two = (exploit("random", jobs=jobs, **settings)["methods"] for jobs in (1, 2))
    assert one == two


def test_jobs_that_are_spawned_give_it_too(tiny, tmp_path, monkeypatch):
    run = train(tiny("sasaki", network="test_plain", steps=1), tmp_path, quiet=True)
    expected = evaluate(Drawing, ["pretrained", run], games=16, **SASAKI)
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda allow_none: "spawn")
    assert evaluate(Drawing, ["pretrained", run], games=16, jobs=2, **SASAKI) == expected
    with pytest.raises(ValueError, match="cannot be sent to another process"):
        evaluate(lambda env, seed: Drawing(), "random", games=16, jobs=2, **SASAKI)


def test_the_jobs_are_other_processes_and_each_block_has_its_own_seeds():
    class Telling(Steady):
        def __init__(self, env, seed):
            super().__init__(env, seed)
            self.seed = seed

        def figures(self):
            return {f"process {os.getpid()}": 1, f"seed {self.seed}": 1}

    figures = evaluate(Telling, "random", games=40, jobs=2, **SASAKI)["results"][0]["agent_figures"]
    assert f"process {os.getpid()}" not in figures
    assert [n for name, n in figures.items() if name.startswith("seed")] == [1] * 40


@pytest.mark.parametrize(("fault", "message"), [(SystemError, "SystemError"), (None, "has died")])
def test_a_job_that_fails_or_dies_stops_them_all(fault, message):
    class Failing(Steady):
        def act(self, obs):
            raise fault() if fault else os._exit(9)

    with pytest.raises(AgentError, match=message):
        evaluate(Failing, "random", games=4_000, jobs=2, **SASAKI)
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("is_async", [False, True])
def test_so_many_games_are_in_play_at_once(is_async):
    """Each instance's first move waits for seven others."""
    barrier = asyncio.Barrier(8) if is_async else threading.Barrier(8, timeout=60)

    class Waiting(Steady):
        def act(self, obs):
            if not self.moves:
                barrier.wait()
            return super().act(obs)

    class Awaiting(Steady):
        async def act(self, obs):
            if not self.moves:
                await asyncio.wait_for(barrier.wait(), 60)
            return super().act(obs)

    result = evaluate(
        Awaiting if is_async else Waiting, "greedy", games=24, concurrency=8, **SASAKI
    )
    assert result["results"] == evaluate(Steady, "greedy", games=24, **SASAKI)["results"]


def test_an_async_agent_plays_wherever_another_does():
    async def in_a_notebook():
        return evaluate(Awaited, "random", games=8, **SASAKI)["results"]

    assert asyncio.run(in_a_notebook()) == evaluate(Drawing, "random", games=8, **SASAKI)["results"]


def test_an_agent_s_figures_are_summed_over_its_own_seats(tmp_path):
    [entry] = evaluate(Steady, Drawing, games=12, record=tmp_path / "games", **SASAKI)["results"]
    names = [e.record.agents[seat] for e in read_episodes(tmp_path / "games") for seat in e.players]
    assert entry["agent_figures"] == {"moves": names.count("Steady")}
    assert entry["opponent_figures"] == {"moves": names.count("Drawing")}


@pytest.mark.parametrize("given", [None, {"a": "many"}, {"a": float("nan")}, {1: 2}, {"a": [1, 2]}])
def test_figures_that_are_not_numbers_by_name_are_refused(given):
    odd = type("Odd", (Steady,), {"figures": lambda self: given})
    with pytest.raises(AgentError, match=r"'Odd': figures\(\)"):
        evaluate(odd, "random", games=8, **SASAKI)


@pytest.mark.parametrize("flag", ["--jobs=0", "--jobs=999", "--concurrency=0", "--resume"])
def test_a_bad_manner_is_refused(chinchon, flag):
    status, _, error = chinchon("eval", "random", flag)
    assert (status, flag[2:6] in error) == (2, True)
