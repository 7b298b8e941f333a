"""A position of Sasaki from a player's account of it.

What the account leaves out is filled in, the earlier cards are taken from the hands, and the
engine itself then makes the last few moves, up to the decision that is asked about.
"""

import random
from collections.abc import Mapping
from typing import Any

import numpy as np

from chinchon_env.display.presenter import Table
from chinchon_env.errors import InputError, brief, unknown
from chinchon_env.spec import checks

from ..actions import ACTIONS, DECLINE, PASS, RUN
from ..cards import FACE_NAMES, FACE_OF, FACES, HAND, NAMES, RED_TEN, SEATS, packed
from ..rules import ask_for
from ..state import PHASES, PLAYING
from ..words import WORDS
from .text import read_cards

_FACTS = ("decision", "by", "counts", "gone", "red_tens", "stake")
_DECISIONS = ("play", "run", "stop", "kick")
Faces = list[int]


def pose(simulator: Table, hand: str, table: str, facts: Mapping[str, Any]) -> list[str]:
    for key in facts:
        if key not in _FACTS:
            raise InputError(unknown("fact", key, _FACTS))
    account = _Account(hand, table, facts)
    account.deal(simulator)
    if account.is_in_play:
        account.skip_to_trick(simulator)
    account.play_to_decision(simulator)
    return account.assumed


class _Account:
    def __init__(self, hand: str, table: str, facts: Mapping[str, Any]) -> None:
        self.assumed: list[str] = []
        self._facts, self._unnamed = facts, list(FACE_OF)
        self.decision = checks.one_of("decision", facts.get("decision", "play"), _DECISIONS)
        self.hand, self.table = self._read("the hand", hand), self._read("the table", table)
        self._suited = [word.upper() for word in WORDS.read(hand)]
        self.gone = self._read("gone", facts.get("gone", ""))
        if not 1 <= len(self.hand) <= HAND:
            raise InputError(f"a hand is 1 to {HAND} cards, not {len(self.hand)}")
        self.is_in_play = self.decision in ("play", "kick")
        of_play = facts.keys() - {"decision", "red_tens" if self.decision == "stop" else ""}
        if not self.is_in_play and (len(self.hand) < HAND or self.table or of_play):
            raise InputError(
                f"a {self.decision} comes before play: it needs {HAND} cards, no table"
            )
        self.by = 0
        if self.table:
            by = self._fact("by", 3, "the seat just before yours played what is on the table")
            self.by = checks.whole("by", by, 1, SEATS - 1)
        self.counts = self._counts()
        self.stake, self.reds = 2 if self.decision == "stop" else 1, []
        if self.is_in_play:
            self.stake = checks.one_of("stake", self._fact("stake", 1, "nobody ran"), (1, 2, 4))
        if self.decision != "run":
            reds = self._fact("red_tens", [], "nobody has shown or played a red ten")
            reds = reds if isinstance(reds, list) else [reds]
            self.reds = list(checks.wholes("red_tens", reds, min(len(reds), 2), 0, SEATS - 1))

    def _fact(self, key: str, default: Any, assumption: str) -> Any:
        if key not in self._facts:
            self.assumed.append(f"{assumption} ({key}=)")
        return self._facts.get(key, default)

    def _read(self, place: str, given: Any) -> Faces:
        text = " ".join(map(str, given)) if isinstance(given, list) else str(given)
        faces = []
        for word in WORDS.read(text):
            if not (cards := read_cards(word)):
                raise InputError(f"{brief(word)} in {place} is not a card, such as 7, 7H or 10r")
            for names in cards:
                if len(names) > 1:
                    raise InputError(f"say which ten is in {place}: 10b for black, 10r for red")
                face = FACE_NAMES.index(min(names))
                if face not in self._unnamed:
                    raise InputError(f"{FACE_NAMES[face]} is named more often than the pack has it")
                self._unnamed.remove(face)
                faces.append(face)
        return sorted(faces)

    def _counts(self) -> list[int]:
        """The cards left in each hand, once the combination on the table is down."""
        most = [HAND - len(self.table) * (seat == self.by) for seat in range(SEATS)]
        even = [min(len(self.hand), max(cards, 0)) for cards in most[1:]]
        if not self.is_in_play:
            return most
        given = self._fact("counts", even, "the others hold {}, {} and {} cards".format(*even))
        counts = [len(self.hand), *checks.wholes("counts", given, SEATS - 1, 0, HAND)]
        if counts[self.by] > most[self.by]:
            raise InputError(f"seat {self.by} cannot hold {counts[self.by]} cards after that play")
        if not any(counts[1:]):
            raise InputError("with three players out, the deal is over")
        return counts

    def deal(self, simulator: Table) -> None:
        """Choose each seat's earlier plays and present cards, and deal them."""
        held = [self.hand.copy(), *([] for _ in range(1, SEATS))]
        self.played: list[Faces] = [[] for _ in range(SEATS)]
        holds, spent = self.counts.copy(), [HAND - count for count in self.counts]
        held[self.by] += self.table
        holds[self.by] += len(self.table)
        spent[self.by] -= len(self.table)
        if len(self.gone) > sum(spent):
            raise InputError(
                f"by the counts, only {sum(spent)} cards are gone, not {len(self.gone)}"
            )
        if guessed := sum(spent) - len(self.gone):
            self.assumed.append(f"{guessed} cards played earlier are a random choice (gone=)")
        if any(spent):
            self.assumed.append("nothing is known of who played or passed on what")

        rest = [face for face in self._unnamed if face != RED_TEN]
        gone = [face for face in self.gone if face != RED_TEN]
        self._place_red_tens(held, holds, spent)
        random.Random(0).shuffle(rest)
        rest = gone + rest
        for cards, sizes in ((self.played, spent), (held, holds)):
            for seat in range(SEATS):
                if len(cards[seat]) > sizes[seat] or len(rest) < sizes[seat] - len(cards[seat]):
                    raise InputError("the counts leave no place for the red tens as they are given")
                cards[seat] += [rest.pop(0) for _ in range(sizes[seat] - len(cards[seat]))]

        pack = sorted(range(len(NAMES)), key=lambda card: NAMES[card] not in self._suited)
        by_face = [[NAMES[c] for c in pack if FACE_OF[c] == face] for face in range(FACES)]
        hands = [[by_face[f].pop(0) for f in held[s] + self.played[s]] for s in range(SEATS)]
        simulator.start_with(0, 0, 0, {"hands": hands})
        first = simulator.states["first"][0]
        self.assumed.append(
            f"suits, which play ignores, are made up, and give seat {first} the first lead"
        )

    def _place_red_tens(self, held: list[Faces], holds: list[int], spent: list[int]) -> None:
        """Without a run, a seat is known to be red only if it has played a red ten."""
        has_run = self.stake > 1
        if has_run and RED_TEN in self.hand and 0 not in self.reds:
            self.reds.append(0)
        if RED_TEN in self.table and self.by not in self.reds:
            self.reds.append(self.by)
        gone, unnamed = self.gone.count(RED_TEN), self._unnamed.count(RED_TEN)
        on_view = {0} if has_run and RED_TEN in self.hand else set()
        on_view |= {self.by} if RED_TEN in self.table else set()
        owners = [seat for seat in dict.fromkeys(self.reds) if seat not in on_view]
        if len(owners) > gone + unnamed:
            raise InputError("red_tens names more seats than there are red tens left for")
        for ten in range(gone + unnamed):
            is_gone = ten < gone
            if owners or is_gone or has_run:
                if not self.reds:
                    raise InputError("say who has shown the red tens, with red_tens=SEATS")
                seat = owners.pop() if owners else self.reds[0]
                is_gone |= not has_run or len(held[seat]) == holds[seat]
            else:
                seat = max(range(1, SEATS), key=lambda other: holds[other] - len(held[other]))
            (self.played if is_gone else held)[seat].append(RED_TEN)

    def skip_to_trick(self, simulator: Table) -> None:
        """Make the earlier plays vanish, and give the lead to whoever began this trick."""
        game = simulator.state(0)
        for seat, faces in enumerate(self.played):
            game.played[seat] = packed(faces)
            game.hands[seat] -= packed(faces)
            if len(faces) == HAND:
                game.still_in ^= 1 << seat
                game.outcome[seat] = SEATS - int(game.still_in).bit_count()
        game.shown = sum(1 << seat for seat in set(self.reds))
        if self.stake > 1:
            game.runner = self.reds[0]
        if self.stake > 2:
            game.stopper = next(seat for seat in range(SEATS) if seat not in self.reds)
        game.owner = self.by
        ask_for(game, self.by, PLAYING, 0)
        if self.table:
            cards = [FACE_NAMES[face] for face in self.table]
            play = f"play:{'-'.join(cards)}"
            if play not in ACTIONS or ACTIONS.index(play) not in simulator.legal(0):
                raise InputError(f"{' '.join(cards)} is not a combination")
            simulator.advance(simulator.all, np.array([ACTIONS.index(play)]))

    def play_to_decision(self, simulator: Table) -> None:
        """Have everyone pass or decline, but for the run that a stop needs."""
        game = simulator.state(0)
        while (game.player, phase := PHASES[game.phase]) != (0, self.decision):
            if phase == "play" and (game.player == 0 or self.decision != "play"):
                raise InputError(f"this hand and table give you no chance to {self.decision}")
            if game.player == 0 and phase == "kick":
                self.assumed.append("you have declined to kick (decision=kick asks about that)")
            runs = phase == "run" and self.decision == "stop"
            if runs:
                self.assumed.append(f"it was seat {game.player} that ran")
            elif phase == "play":
                self.assumed.append(f"seat {game.player} has passed")
            action = RUN if runs else PASS if phase == "play" else DECLINE
            simulator.advance(simulator.all, np.array([action]))
