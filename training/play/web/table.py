"""One visitor's game, as a series of frames that hold only what their seat knows.

A step makes one move that the visitor sees. It then asks the agents on, past any offers that they
decline, until the visitor is to act or an agent has chosen a public move, which waits for the next
step. So the frames are the same whether or not there was an offer.
"""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from chinchon_env.display.presenter import presenter_of, rules_in_force
from chinchon_env.display.scene import Scene, told
from chinchon_env.envs.rendering import scene_of
from chinchon_env.errors import InputError
from chinchon_env.records import Record
from chinchon_env.records.playback import with_rewards
from chinchon_env.simulator import Simulator
from chinchon_env.spec.game import Game, View
from chinchon_env.spec.options import Options

from ...seeds import derive
from ..opinions import Adviser, Opinion
from ..page import group_data, opinion_data
from ..terminal import own_verdict
from .roster import Opponent

Frame = dict[str, Any]
MAX_MOVES, _LOGGED = 50_000, 40


class Table:
    """The visitor `name` has the seat that `others` leave free. `deal` is a seed and an episode.

    Attributes:
        frame: what the visitor is shown. Its `state` is "decide"; "wait" or "result", until they
            ask for the next step; or at the end, "over" or "failed".
    """

    def __init__(
        self,
        game: Game,
        options: Options,
        name: str,
        others: Mapping[int, Opponent],
        helper: Adviser,
        deal: tuple[int, int],
    ) -> None:
        self.game, self.options, self._presenter = game, options, presenter_of(game)
        self._others, self._helper, self._deal = others, helper, deal
        [self.seat] = set(range(options.seats)) - set(others)
        self._names = [others[s].name if s in others else name for s in range(options.seats)]
        self._players = {s: each.seated(options, derive(*deal, s)) for s, each in others.items()}
        self.is_quick = all(o.source.is_quick for o in others.values()) and not helper.has_memory
        self._simulator = Simulator(game, [options], 1)
        self._simulator.start(self._simulator.all, *deal)
        self._state = self._simulator.state(0)
        self._actions, self._log, self._sheet = list[str](), list[tuple[int, str]](), list[Any]()
        self._chosen: int | None = None
        self._opinion: Opinion | None = None
        self._is_hinted = False
        self.frame: Frame = {"step": 0, "state": "wait"}

    @property
    def has_ended(self) -> bool:
        return self.frame["state"] in ("over", "failed")

    def allows(self, step: object, action: object) -> bool:
        """Whether a request is for the present frame, and has a legal action or needs none."""
        is_due = self.frame["state"] == "decide"
        legal = [move["action"] for move in self.frame["moves"]] if is_due else [None]
        return step == self.frame["step"] and not self.has_ended and action in legal

    def step(self, action: str | None) -> float:
        """Go on to the next frame, by the visitor's `action` if one is due.

        Returns:
            The seconds for which it must be held back. With the time that offers did take, that
            makes up what all the offers that were possible could have taken.
        """
        state, deals, declining = self._state, self._state.deals, 0.0
        allowance = max(each.allowance for each in self._others.values())
        if self.frame["state"] == "result":
            self._log = []
        chosen = self._chosen if action is None else self.game.action_id(action)
        self._chosen = self._opinion = None
        if chosen is not None:
            self._make(chosen)
        while not state.over and state.deals == deals and state.player != self.seat:
            began, chosen = time.monotonic(), self._choice(int(state.player))
            if self.game.engine.is_public(chosen):
                self._chosen = chosen
                break
            self._make(chosen)
            declining += time.monotonic() - began

        is_result = bool(state.deals > deals)
        view = self._simulator.view(0, self.seat) | self._presenter.details(state)
        self.frame = self._framed(view, is_result)
        if self.frame["state"] == "decide" and self._helper.has_memory:
            self._opinion = self._helper.opinion(self._simulator)
        return max(self._presenter.offers(view, is_result) * allowance - declining, 0)

    def fail(self) -> None:
        """An agent's error may name cards and the seed, so the visitor is not told it."""
        self.frame = self.frame | {"step": self.frame["step"] + 1, "state": "failed", "moves": []}
        self.frame |= {"question": "An agent has failed, so this game cannot go on.", "notes": []}

    def hint(self) -> dict[str, Any]:
        """The helper's opinion of the decision that is due. The record will say it was asked."""
        self._is_hinted = True
        self._opinion = self._opinion or self._helper.opinion(self._simulator)
        wordings = {move["action"]: move["words"] for move in self.frame["moves"]}
        best = next(iter(self._opinion.ranking))
        return opinion_data(self._opinion, wordings, best) | {"by": self._helper.name, "best": best}

    def record(self) -> Record:
        """The game so far. Another thread may be making a move, so its list is played again."""
        rules, actions = self.options.as_dict(), self._actions.copy()
        record = Record(self.game.name, rules, *self._deal, self._names, actions, None)
        return with_rewards(replace(record, hinted=(self.seat,) * self._is_hinted))

    def _choice(self, seat: int) -> int:
        player, legal = self._players[seat], self._simulator.legal(0)
        if len(legal) == 1 and not player.has_memory:
            return legal[0]
        return self._others[seat].choice(player, self._simulator)

    def _make(self, action: int) -> None:
        if len(self._actions) >= MAX_MOVES:
            raise InputError(f"a game in the browser has at most {MAX_MOVES:,} moves")
        simulator, seat, name = self._simulator, int(self._state.player), self.game.actions[action]
        if seat == self.seat or self.game.engine.is_public(action):
            words = self._presenter.wording(name, simulator.view(0, self.seat))
            self._log = [*self._log[1 - _LOGGED :], (seat, words)]
        self.game.kernels.advance_one(simulator.states, simulator.logs, action, False)
        self._actions.append(name)

    def _framed(self, view: View, is_result: bool) -> Frame:
        presenter, is_over = self._presenter, bool(self._state.over)
        scene = scene_of(self._simulator, 0, None if is_over else self.seat, result=is_result)
        if is_result:
            self._sheet.append([seat.status for seat in scene.seats])
        legal = [] if is_result else view["legal"]
        state = "over" if is_over else "result" if is_result else "decide" if legal else "wait"
        question = presenter.question(view) if legal else ""
        if is_over:
            question = own_verdict(self._state.rewards[: self.options.seats], self.seat)
        hands = {} if is_over or is_result else presenter.arrangements(view)
        return {
            "step": self.frame["step"] + 1,
            "state": state,
            "game": self.game.name,
            "agents": self._names,
            "scene": self._scene(scene, is_result),
            "hands": {name: [group_data(g) for g in by if g.cards] for name, by in hands.items()},
            "question": question,
            "moves": [self._move(action, view) for action in legal],
            "notes": presenter.notes(view, is_result),
            "log": [told(seat, words) for seat, words in self._log],
            "sheet": self._sheet.copy(),
            "guide": rules_in_force(self.game, self.options).splitlines(),
        }

    def _scene(self, scene: Scene, is_result: bool) -> dict[str, Any]:
        """Each seat says its latest move. Whose turn it is could show that an offer was made."""
        said = {} if is_result else dict(self._log[-len(scene.seats) + 1 :])
        seats = [
            panel._asdict()
            | {"groups": [*map(group_data, panel.groups)], "said": said.get(seat, "")}
            | ({} if seat == self.seat and not is_result else {"turn": ""})
            for seat, panel in enumerate(scene.seats)
        ]
        middle = [*map(group_data, scene.middle)]
        return scene._asdict() | {"seats": seats, "middle": middle, "viewer": self.seat}

    def _move(self, action: str, view: View) -> dict[str, Any]:
        """Its `cards` are those that it takes from the hand."""
        named = action.partition(":")[2].split("-")
        cards = [card for card in named if self._presenter.read_cards(card)]
        return {"action": action, "words": self._presenter.wording(action, view), "cards": cards}
