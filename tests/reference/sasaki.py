"""Sasaki, slowly and plainly: card names, lists and brute force. It shares no code with the
engine."""

from collections import Counter
from functools import cache
from itertools import product
from typing import NamedTuple

RANKS = ["3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]
FACES = [*RANKS[:7], "10b", "10r", *RANKS[8:]]
PACK = [rank + suit for rank in RANKS for suit in "CSDH"]
RED_TENS = ["10D", "10H"]
SPECIALS = ["triplet", "pair sequence", "four", "pig"]
SEATS = range(4)


def face(card):
    """What an action calls a card."""
    return "10r" if card in RED_TENS else "10b" if card.startswith("10") else card[:-1]


def height(face):
    return RANKS.index(face.rstrip("br"))


def in_order(cards):
    return sorted(cards, key=PACK.index)


def faces_in(move):
    return tuple(move.partition(":")[2].split("-")) if ":" in move else ()


class Combination(NamedTuple):
    kind: str
    height: int
    faces: tuple


@cache
def classify(faces):
    """The combination that some faces, low to high, are; or None."""
    if faces == ("10r", "10r"):
        return Combination("pig", height("10"), faces)
    if faces == ("4", "4", "A"):
        return Combination("triplet", len(RANKS), faces)
    counts = Counter(map(height, faces))
    top, each = max(counts), set(counts.values())
    if len(counts) == 1:
        return Combination(["single", "pair", "triplet", "four"][len(faces) - 1], top, faces)
    if len(counts) >= 3 and top - min(counts) + 1 == len(counts) and each in ({1}, {2}):
        return Combination("sequence" if each == {1} else "pair sequence", top, faces)
    return None


def parts_of(faces):
    """Every selection from some faces, but the empty one."""
    choices = [[(name,) * n for n in range(faces.count(name) + 1)] for name in dict.fromkeys(faces)]
    return [sum(chosen, ()) for chosen in product(*choices)][1:]


@cache
def combinations_in(faces, pair_sequences):
    plays = filter(None, map(classify, parts_of(faces)))
    return [play for play in plays if play.kind != "pair sequence" or pair_sequences != "off"]


def beats(play, last, pair_sequences):
    if last.kind == "pig":
        return play.faces == ("10b", "10b")
    if play.kind == last.kind:
        return len(play.faces) == len(last.faces) and play.height > last.height
    if pair_sequences == "apart" and "pair sequence" in (play.kind, last.kind):
        return last.kind == "pair sequence" and play.kind in ("four", "pig")
    if play.kind not in SPECIALS:
        return False
    return last.kind not in SPECIALS or SPECIALS.index(play.kind) > SPECIALS.index(last.kind)


def round_from(seat):
    return [(seat + steps) % 4 for steps in SEATS]


class ThirdPlayerOut(Exception):
    pass


class Sasaki:
    """One deal. The rules are a generator, which yields each decision and is sent the move made."""

    def __init__(self, rules, hands):
        assert in_order(card for hand in hands for card in hand) == PACK
        assert [len(hand) for hand in hands] == [12] * 4
        self.rules, self.hands = rules, [in_order(hand) for hand in hands]
        self.first = self._holder("3S" if rules["night"] else "3H")
        self.reds = {self._holder(ten) for ten in RED_TENS}
        self.history, self.finished, self.red_tens = [], [], set()
        self.stake, self.to_beat, self.rewards, self.events = 1, None, None, Counter()
        self._course = self._deal()
        self.play(None)

    def play(self, move):
        try:
            self.player, self.phase, self.legal = self._course.send(move)
        except ThirdPlayerOut:
            self.player, self.phase, self.legal = None, "over", []
            self._pay()

    def view(self, seat):
        return {
            "seat": seat,
            "hand": self.hands[seat],
            "phase": self.phase if self.player in (seat, None) else "wait",
            "legal": sorted(self.legal) if seat == self.player else [],
            "history": self.history,
            "rules": self.rules,
            "counts": [len(hand) for hand in self.hands],
            "finished": self.finished,
            "first": self.first,
            "to_beat": self.to_beat,
            "stake": self.stake,
            "red_tens": sorted(self.red_tens),
        }

    def _holder(self, card):
        return next(seat for seat in SEATS if card in self.hands[seat])

    def _faces(self, seat):
        return tuple(map(face, self.hands[seat]))

    def _still_in_from(self, seat):
        return [other for other in round_from(seat) if self.hands[other]]

    def _ask(self, seat, phase, legal):
        """Gives whether the seat did something, rather than pass or decline."""
        move = yield seat, phase, legal
        assert move in legal
        self.events[f"{phase} declined" if move == "decline" else move.partition(":")[0]] += 1
        if move != "decline":
            self.history.append([seat, move])
        if ":" in move:
            self.to_beat = [seat, move] if phase == "play" else None
            self._put_down(seat, faces_in(move))
        return move not in ("pass", "decline")

    def _put_down(self, seat, faces):
        for name in faces:
            self.hands[seat].pop(self._faces(seat).index(name))
        if "10r" in faces:
            self.red_tens.add(seat)
        if not self.hands[seat]:
            self.events[f"out by a {self.phase}"] += 1
            self.finished.append(seat)
        if len(self.finished) == 3:
            raise ThirdPlayerOut

    def _deal(self):
        if (yield from self._offer("run", self.reds)):
            self.red_tens |= self.reds
            swap = dict(zip(RED_TENS, reversed(RED_TENS), strict=True))
            self.hands = [in_order(swap.get(card, card) for card in hand) for hand in self.hands]
            yield from self._offer("stop", set(SEATS) - self.reds)
        winner = self.first
        while True:
            self.events["lead handed on"] += not self.hands[winner]
            winner = yield from self._trick(self._still_in_from(winner)[0])
            self.to_beat = None

    def _offer(self, doubling, team):
        for seat in round_from(self.first):
            if seat in team and (yield from self._ask(seat, doubling, [doubling, "decline"])):
                self.stake *= 2
                return True
        return False

    def _trick(self, seat):
        """Gives the seat that put cards down last."""
        yield from self._ask(seat, "play", self._plays(seat, None))
        while True:
            last = classify(faces_in(self.to_beat[1]))
            self.events[last.kind] += 1
            if last.kind == "single":
                kicker = yield from self._out_of_turn("kick", round_from(seat)[1:], last, 2)
                if kicker is not None:
                    stabber = yield from self._out_of_turn("stab", SEATS, last, 1)
                    self.events["stab by the kicker"] += stabber == kicker
                    self.events["stab by the kicked"] += stabber == seat
                    return kicker if stabber is None else stabber
            for other in [other for other in self._still_in_from(seat) if other != seat]:
                if (yield from self._ask(other, "play", [*self._plays(other, last), "pass"])):
                    self.events["black pig"] += last.kind == "pig"
                    seat = other
                    break
            else:
                return seat

    def _plays(self, seat, last):
        option = self.rules["pair_sequences"]
        plays = combinations_in(self._faces(seat), option)
        return ["play:" + "-".join(p.faces) for p in plays if not last or beats(p, last, option)]

    def _out_of_turn(self, verb, seats, single, size):
        """Gives the seat that kicks or stabs, if one does."""
        for seat in seats:
            alike = tuple(name for name in self._faces(seat) if height(name) == single.height)
            moves = [f"{verb}:{'-'.join(part)}" for part in parts_of(alike) if len(part) == size]
            if moves and (yield from self._ask(seat, verb, [*moves, "decline"])):
                return seat
        return None

    def _pay(self):
        order = self.finished + [seat for seat in SEATS if seat not in self.finished]
        self.outcome = [order.index(seat) + 1 for seat in SEATS]
        if len(self.reds) == 1:
            (lone,) = self.reds
            self.events[f"lone player in place {self.outcome[lone]}"] += 1
            each = self.rules["lone_points"][self.outcome[lone] - 1]
            points = [3 * each if seat == lone else -each for seat in SEATS]
        else:
            team = self.reds if order[0] in self.reds else set(SEATS) - self.reds
            (partner,) = team - {order[0]}
            self.events[f"partner in place {self.outcome[partner]}"] += 1
            each = self.rules["pair_points"][self.outcome[partner] - 2]
            points = [each if seat in team else -each for seat in SEATS]
        self.rewards = [self.stake * own for own in points]
