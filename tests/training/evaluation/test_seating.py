"""Who sits where, on which deals, and what each instance of an agent gets to see."""

import threading
from collections import Counter, defaultdict
from functools import cache
from itertools import cycle

import numpy as np
import pytest

from chinchon_env import AgentError, sasaki_v0
from chinchon_env.records import read_records
from chinchon_training import crossplay, evaluate, tournament
from chinchon_training.evaluation.report.text import as_text
from chinchon_training.seeds import EVALUATION

HAND = sasaki_v0.env().observation_layout["hand"].slice


class Spy:
    """Notes every whole Sasaki hand that it is shown. The list outlives the copies."""

    everyone = None

    def __init__(self, env=None, seed=0):
        self.hands, self.calls = [], 0

    def act(self, obs):
        if not self.calls:
            Spy.everyone.append(self)
        self.calls += 1
        for hand in np.atleast_2d(obs["observation"])[:, HAND]:
            if 4 * hand.sum() == 12:
                self.hands.append(hand.tobytes())
        return obs["action_mask"].argmax(-1)


class SpyWithReset(Spy):
    def reset(self):
        pass


class SpyWithSlots(Spy):
    extras = ("slot", "first")


@pytest.fixture(autouse=True)
def spies(monkeypatch):
    monkeypatch.setattr(Spy, "everyone", [])
    return Spy.everyone


@cache
def dealt(deal, seed=0):
    """Each seat's hand, and whether it holds a red ten."""
    env = sasaki_v0.env()
    env.reset(seed=seed, options={"episode": EVALUATION + deal})
    hands = [env.observe(agent)["observation"][HAND].tobytes() for agent in env.agents]
    return hands, [bool({"10H", "10D"} & set(env.view(agent)["hand"])) for agent in env.agents]


def as_factory(kind):
    return kind


def as_object(kind):
    return kind()


def as_factory_of_one_object(kind):
    one = kind()
    return lambda env, seed: one


def as_cached_factory(kind):
    by_seed = cache(lambda seed: kind())
    return lambda env, seed: by_seed(seed)


@pytest.mark.parametrize("kind", [Spy, SpyWithReset, SpyWithSlots])
@pytest.mark.parametrize(
    "form", [as_factory, as_object, as_factory_of_one_object, as_cached_factory]
)
def test_no_instance_sees_two_hands_of_one_deal(spies, kind, form):
    spy, few = form(kind), {"game": "sasaki", "games": 4}
    for play in (
        lambda: evaluate(spy, [spy, "greedy"], **few),
        lambda: evaluate(spy, spy, team=True, **few),
        lambda: evaluate(spy, spy, partner=spy, **few),
        lambda: tournament([spy, spy, "greedy"], **few),
    ):
        play()
        deal_of = {hand: deal for deal in range(2) for hand in dealt(deal)[0]}
        for each in spies:
            deals = [deal_of[hand] for hand in set(each.hands) if hand in deal_of]
            assert len(deals) == len(set(deals))
    assert {hand for each in spies for hand in each.hands} >= set(deal_of)


def test_no_instance_plays_a_deal_twice():
    episodes = []

    class Counting(SpyWithReset):
        def reset(self):
            episodes.append(self)

    evaluate("greedy", Counting, game="sasaki", games=4 * 66)  # 33 blocks of 2 deals
    assert list(Counter(episodes).values()) == [2] * 33 * 12  # 4 seatings of 3 seats


def test_what_cannot_be_kept_apart_is_refused():
    locked, pool = Spy(), cycle([Spy(), Spy(), Spy()])
    locked.lock = threading.Lock()
    for agent, cause in ((locked, "cannot be copied"), (lambda *_: next(pool), "already played")):
        with pytest.raises(AgentError, match=f"{cause}.*give a factory"):
            evaluate("greedy", agent, game="sasaki", games=4)


def test_copies_of_an_object_draw_their_own_random_numbers():
    firsts = []

    class Drawing(Spy):
        def act(self, obs):
            firsts.extend([self.rng.random()] * (not self.calls))
            return super().act(obs)

    agent = Drawing()
    agent.rng = np.random.default_rng(0)
    evaluate(agent, "greedy", game="sasaki", games=4)
    assert len(set(firsts)) == len(firsts) == 4
    assert agent.calls == 0


def played(path, *agents, **settings):
    result = evaluate(*agents, record=path, samples=True, **settings)["results"][0]
    by_deal = defaultdict(list)
    for record in read_records(path):
        by_deal[record.episode - EVALUATION].append(record)
    return result, by_deal


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_each_deal_is_new_and_is_played_once_from_each_seat(tmp_path, seats):
    rules, deals = {"num_players": seats, "episode": "deal", "max_turns": 2}, 520  # two batches
    settings = {"rules": rules, "games": deals * seats, "seed": 9}
    result, by_deal = played(tmp_path / "games", "greedy", "random", **settings)
    assert list(by_deal) == list(range(deals))
    for deal, records in by_deal.items():
        assert [record.agents.index("greedy") for record in records] == list(range(seats))
        assert {(record.seed, record.agents.count("greedy")) for record in records} == {(9, 1)}
        own = [record.rewards[seat] for seat, record in enumerate(records)]
        assert result["samples"][deal] == pytest.approx(np.mean(own))
    assert result["mean_reward"] == pytest.approx(np.mean(result["samples"]))


def test_a_team_is_the_red_seats_and_then_the_black_and_gets_half_its_total(tmp_path):
    settings = {"game": "sasaki", "team": True, "games": 40}
    result, by_deal = played(tmp_path / "games", "expert", "greedy", **settings)
    for deal, (as_red, as_black) in by_deal.items():
        is_red = np.array(dealt(deal)[1])
        assert [name == "expert" for name in as_red.agents] == is_red.tolist()
        assert [name == "greedy" for name in as_black.agents] == is_red.tolist()
        totals = np.dot(as_red.rewards, is_red), np.dot(as_black.rewards, ~is_red)
        assert result["samples"][deal] == pytest.approx(np.mean(totals) / 2)


def test_the_partner_follows_the_red_tens_and_the_reward_is_the_agents_own(tmp_path):
    settings = {"game": "sasaki", "partner": "greedy", "games": 80}
    result, by_deal = played(tmp_path / "games", "expert", "random", **settings)
    partners = set()
    for deal, records in by_deal.items():
        is_red, seats = dealt(deal)[1], [record.agents.index("expert") for record in records]
        assert sorted(seats) == [0, 1, 2, 3]
        for seat, record in zip(seats, records, strict=True):
            expected = ["greedy" if red == is_red[seat] else "random" for red in is_red]
            assert list(record.agents) == [*expected[:seat], "expert", *expected[seat + 1 :]]
            partners.add(record.agents.count("greedy"))
        own = [record.rewards[seat] for seat, record in zip(seats, records, strict=True)]
        assert result["samples"][deal] == pytest.approx(np.mean(own))
    assert partners == {0, 1, 2}


def test_a_partners_slot_does_not_tell_where_the_agent_sits(tmp_path):
    _, by_deal = played(
        tmp_path / "games", "expert", "random", partner=SpyWithSlots, game="sasaki", games=80
    )
    assert len({records[0].agents.index("expert") for records in by_deal.values()}) == 4


def test_a_partner_needs_teams(chinchon):
    for command in ("eval greedy --partner expert", "crossplay greedy expert --game chinchon"):
        status, _, error = chinchon(*command.split())
        assert (status, "chinchon has no teams" in error) == (2, True)
    with pytest.raises(ValueError, match="--team or --partner"):
        evaluate("greedy", game="sasaki", team=True, partner="expert")


def test_crossplay_is_eval_with_each_partner():
    agents, settings = ["expert", "random"], {"game": "sasaki", "games": 400}
    result = crossplay(agents, "greedy", **settings)
    means = np.array([[cell["mean_reward"] for cell in row] for row in result["matrix"]])
    for (i, j), mean in np.ndenumerate(means):
        alone = evaluate(agents[i], "greedy", partner=agents[j], **settings)
        assert mean == alone["results"][0]["mean_reward"]
    assert means[0, 0] > means[0, 1] + 0.3
    own, other = means.trace() / 2, (means[0, 1] + means[1, 0]) / 2
    summary = [result[key]["mean_reward"] for key in ("self_play", "cross_play", "gap")]
    assert summary == pytest.approx([own, other, own - other])


def test_only_an_agent_s_own_declaration_lets_one_instance_play_every_seat(spies):
    disguised = type("Disguised", (Spy,), {"__module__": "chinchon_env.openspiel"})
    declared = type("Declared", (Spy,), {"stateless": True})
    for kind, instances in ((disguised, 4), (declared, 1), (type("Heir", (declared,), {}), 4)):
        spies.clear()
        evaluate(kind, "greedy", game="sasaki", games=8)
        assert len(spies) == instances


def test_crossplay_names_the_best_partner():
    result = crossplay(["random", "expert"], "greedy", game="sasaki", games=400)
    means = np.array([[cell["mean_reward"] for cell in row] for row in result["matrix"]]).mean(0)
    assert [each["mean_reward"] for each in result["partners"]] == pytest.approx(means)
    assert "The best partner is expert, with" in as_text(result)
    assert as_text(result).count("(itself)") == 2
