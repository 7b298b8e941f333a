"""Chinchón, slowly and plainly: card names, lists and brute force. It shares no code with the
engine, and takes nothing from it but the order of shuffled cards."""

from collections import Counter
from functools import lru_cache
from itertools import chain, combinations
from typing import NamedTuple

SUITS = "oceb"
JOKERS = ["j1", "j2"]
ORDER = [f"{rank}{suit}" for suit in SUITS for rank in range(1, 13)] + JOKERS
USUAL_CLOSE = {"closing": "one_card", "close_limit": 4, "wild_chinchon": -25}


def rank(card):
    return int(card[:-1])


def suit(card):
    return card[-1]


def in_order(cards):
    return sorted(cards, key=ORDER.index)


class Deck(NamedTuple):
    size: int
    wild_ace: bool
    faces: str = "deck"
    wild_value: int = 25

    @classmethod
    def of(cls, rules):
        return cls(rules["deck"], rules["wild_ace"], rules["faces"], rules["wild_value"])

    @property
    def ranks(self):
        return [r for r in range(1, 13) if self.size > 40 or r not in (8, 9)]

    @property
    def cards(self):
        return [f"{r}{s}" for s in SUITS for r in self.ranks] + (JOKERS if self.size == 50 else [])

    @property
    def wilds(self):
        return JOKERS if self.size == 50 else ["1o"] if self.wild_ace else []

    def value(self, cards):
        return sum(self._worth(card) for card in cards)

    def _worth(self, card):
        if card in self.wilds:
            return self.wild_value
        faces = {"ten": (10, 10, 10), "rank": (10, 11, 12), "8-9-10": (8, 9, 10)}
        faces["deck"] = faces["rank" if self.size == 50 else "ten"]
        return rank(card) if rank(card) < 10 else faces[self.faces][rank(card) - 10]


class Meld(NamedTuple):
    kind: str
    places: tuple
    """The cards that it stands for."""
    wild: str | None = None
    wild_place: str | None = None

    @property
    def cards(self):
        """As they lie on the table: a run with its wild in place, a set with its wild last."""
        cards = [self.wild if card == self.wild_place else card for card in in_order(self.places)]
        return cards if self.kind == "run" else sorted(cards, key=lambda card: card == self.wild)


def kind_as_they_stand(deck, cards):
    """Whether cards are a run or a set when each is only itself."""
    if any(card in JOKERS for card in cards):
        return None
    if len({rank(card) for card in cards}) == 1 and len(cards) in (3, 4):
        return "set"
    if len({suit(card) for card in cards}) == 1 and len(cards) >= 3:
        steps = sorted(deck.ranks.index(rank(card)) for card in cards)
        if steps == list(range(steps[0], steps[0] + len(cards))):
            return "run"
    return None


def as_meld(deck, cards):
    return _as_meld(Deck(deck.size, deck.wild_ace), cards)  # whatever the cards are worth


@lru_cache(maxsize=2**20)
def _as_meld(deck, cards):
    if kind := kind_as_they_stand(deck, cards):
        return Meld(kind, cards)
    wilds = [card for card in cards if card in deck.wilds]
    plain = [card for card in cards if card not in wilds]
    if len(wilds) != 1 or (len({*map(rank, plain)}) > 1 and len({*map(suit, plain)}) > 1):
        return None
    for place in reversed(deck.cards):  # downwards, since above a run comes before below it
        if place not in plain and (kind := kind_as_they_stand(deck, [*plain, place])):
            return Meld(kind, (*plain, place), wilds[0], place)
    return None


def _parts(deck, hand):
    """Every three or more cards that, wilds aside, are of one suit or of one rank."""
    wilds, kin = deck.wilds, {}
    for card in hand:
        if card not in wilds:
            kin.setdefault(suit(card), []).append(card)
            kin.setdefault(rank(card), []).append(card)
    families = [in_order(cards + [w for w in wilds if w in hand]) for cards in kin.values()]
    parts = (combinations(cards, size) for cards in families for size in range(3, len(cards) + 1))
    return set(chain.from_iterable(parts))


def arrangements(deck, hand):
    """Every way to make melds of a hand, as (melds, loose cards)."""
    hand = in_order(hand)
    melds = [meld for part in _parts(deck, hand) if (meld := as_meld(deck, part))]
    for number in range(len(hand) // 3 + 1):
        for chosen in combinations(melds, number):
            used = [card for meld in chosen for card in meld.cards]
            if len(used) == len(set(used)):
                yield sorted(chosen, key=_last_cards), [card for card in hand if card not in used]


def _last_cards(meld):
    return sorted(map(ORDER.index, meld.cards), reverse=True)


def _tie_break(melds):
    return len(melds), [_last_cards(meld) for meld in melds]


def best_show(deck, hand):
    """The melds and the loose cards of the arrangement whose loose cards are worth least."""
    return min(arrangements(deck, hand), key=lambda way: (deck.value(way[1]), _tie_break(way[0])))


def best_close(deck, kept, rules=USUAL_CLOSE):
    """The points and the melds of the best close on seven cards, or None if there is none."""
    closes = []
    for melds, loose in arrangements(deck, kept):
        is_few = len(loose) == 1 or rules["closing"] == "sum"
        if loose and is_few and deck.value(loose) <= rules["close_limit"]:
            closes.append((deck.value(loose), melds))
        elif not loose and len(melds) == 2:
            closes.append((-10, melds))
        elif not loose:
            closes.append((rules["wild_chinchon"] if melds[0].wild else -100, melds))
    return min(closes, key=lambda close: (close[0], _tie_break(close[1])), default=None)


def without(cards, card):
    return [other for other in cards if other != card]


class Chinchon:
    """One episode. `dealer.deal()` gives hands, pile and stock; `dealer.shuffled(cards)` a stock.

    The rules are a generator, which yields each decision and is sent the move made.
    """

    def __init__(self, rules, dealer, first, scores, reentries):
        self.rules, self.dealer = rules, dealer
        self.deck = Deck.of(rules)
        self.seats = range(rules["num_players"])
        self.scores, self.deals_played, self.last_deal = list(scores), 0, None
        self.out, self.reentries = [], list(reentries)
        self.rewards, self.events = None, Counter()
        self._course = self._episode(first)
        self.play(None)

    def play(self, move):
        try:
            self.player, self.phase, self.legal = self._course.send(move)
        except StopIteration:
            self.player, self.phase, self.legal = None, "over", []

    @property
    def outcome(self):
        return self.scores

    def view(self, seat):
        return {
            "seat": seat,
            "hand": in_order(self.hands[seat]),
            "phase": self.phase if self.player in (seat, None) else "wait",
            "legal": sorted(self.legal) if seat == self.player else [],
            "history": self.history,
            "rules": self.rules,
            "pile": self.pile,
            "stock_size": len(self.stock),
            "counts": [len(hand) for hand in self.hands],
            "known": [in_order(set(self.taken[s]) & set(self.hands[s])) for s in self.seats],
            "table": [meld.cards for meld in self.table],
            "scores": self.scores,
            "deals_played": self.deals_played,
            "last_deal": self.last_deal,
            "out": self.out,
            "reentries": self.reentries,
            "reshuffles": self.reshuffles,
        }

    def _round_from(self, seat):
        """Those who are in, from this seat if it is one of them, round to the right."""
        everyone = [(seat + steps) % len(self.seats) for steps in self.seats]
        return [other for other in everyone if other not in self.out]

    def _ask(self, seat, phase, legal):
        move = yield seat, phase, legal
        assert move in legal
        if move != "done":
            self.history.append([seat, move])
        return move.partition(":")[::2]

    def _episode(self, first):
        while True:
            first, points, outright = yield from self._deal(first)
            self.scores = [total + more for total, more in zip(self.scores, points, strict=True)]
            self.deals_played += 1
            if self.rules["episode"] == "deal":
                others = len(points) - 1
                self.rewards = [((sum(points) - own) / others - own) / 100 for own in points]
                return
            if outright:
                return self._pay([first], "outright win")
            contenders = self._round_from(0)
            if self.rules["match_end"] == "elimination":
                self._eliminate()
                if len(self.out) == len(self.seats):
                    return self._pay(self._lowest(contenders), "all out at once")
                contenders = self._round_from(0)
                if len(contenders) == 1:
                    return self._pay(contenders, "last one in")
            elif max(self.scores) >= self.rules["limit"]:
                return self._pay(self._lowest(contenders), "limit reached")
            if self.deals_played == self.rules["max_deals"]:
                return self._pay(self._lowest(contenders), "deal limit")
            self.events["first turn passed on"] += first in self.out
            self.events["deal with a seat out"] += bool(self.out)
            first = self._round_from(first)[0]

    def _lowest(self, seats):
        least = min(self.scores[seat] for seat in seats)
        self.events["a lower total was out"] += least > min(self.scores)
        return [seat for seat in seats if self.scores[seat] == least]

    def _eliminate(self):
        under = [total for total in self.scores if total < self.rules["limit"]]
        for seat in self._round_from(0):
            if self.scores[seat] < self.rules["limit"]:
                continue
            if self.reentries[seat] and len(under) >= 2:
                self.events["re-entry"] += 1
                self.reentries[seat] -= 1
                self.scores[seat] = max(under)
            else:
                self.events["out with a re-entry left"] += bool(self.reentries[seat])
                self.out = sorted([*self.out, seat])

    def _pay(self, winners, why):
        self.events.update([why, "tie" if len(winners) > 1 else "one winner"])
        loss = 1 / (len(self.seats) - 1)
        prize = loss * (len(self.seats) - len(winners)) / len(winners)
        self.rewards = [prize if seat in winners else -loss for seat in self.seats]

    def _deal(self, seat):
        """Gives who plays first next, the points, and whether a chinchón has won."""
        self.hands, self.pile, self.stock = self.dealer.deal()
        assert [len(hand) for hand in self.hands] == [0 if s in self.out else 7 for s in self.seats]
        held = [card for hand in self.hands for card in hand]
        assert in_order(held + self.pile + self.stock) == self.deck.cards
        self.history, self.table, self.shows = [], [], []
        self.taken = [[] for _ in self.seats]
        self.reshuffles, self.have_played = 0, set()
        for _ in range(self.rules["max_turns"]):
            yield from self._draw(seat)
            if (yield from self._put_down(seat)) == "close":
                return (yield from self._showdown(seat))
            self.have_played.add(seat)
            seat = self._round_from(seat)[1]
            if not self.stock and self.reshuffles >= self.rules["max_reshuffles"]:
                self.events["last stock used up"] += 1
                break
        else:
            self.events["turn limit"] += 1
        loose = [best_show(self.deck, hand)[1] for hand in self.hands]
        return seat, self._count(None, 0, loose), False

    def _draw(self, seat):
        _, source = yield from self._ask(seat, "draw", ["draw:stock", "draw:discard"])
        if source == "discard":
            self.taken[seat].append(self.pile[-1])
            self.hands[seat].append(self.pile.pop())
            return
        if not self.stock:
            self.events["reshuffle"] += 1
            self.reshuffles += 1
            self.stock, self.pile = self.dealer.shuffled(self.pile[:-1]), self.pile[-1:]
        self.hands[seat].append(self.stock.pop(0))

    def _put_down(self, seat):
        hand = self.hands[seat]
        free = [card for card in hand if self.rules["discard_wild"] or card not in self.deck.wilds]
        self.events["wild held back"] += free != hand
        legal = [f"discard:{card}" for card in free]
        legal += [f"close:{card}" for card in free if self._may_close(seat, without(hand, card))]
        verb, card = yield from self._ask(seat, "discard", legal)
        hand.remove(card)
        self.taken[seat] = without(self.taken[seat], card)
        self.pile.append(card)
        return verb

    def _may_close(self, seat, kept):
        rules = self.rules
        if not (close := best_close(self.deck, kept, rules)):
            return False
        if not rules["first_turn_close"] and seat not in self.have_played:
            self.events["no close on a first turn"] += 1
            return False
        reaches_limit = self.scores[seat] + close[0] >= rules["limit"]
        if reaches_limit and rules["episode"] == "match" and not rules["close_past_limit"]:
            self.events["no close past the limit"] += 1
            return False
        return True

    def _showdown(self, closer):
        points, melds = best_close(self.deck, self.hands[closer], self.rules)
        self._show(closer, melds)
        is_wild_chinchon = -100 < points < 0 and len(melds) == 1
        self.events["wild chinchón" if is_wild_chinchon else f"close for {points}"] += 1
        self.events[f"close with {len(self.hands[closer])} loose"] += 1
        if points == -100:
            return closer, self._count(closer, points, [[] for _ in self.seats]), True
        perfect = not self.hands[closer]
        rounds = {"always": True, "not_after_perfect": not perfect, "never": False}
        for shower in self._round_from(closer):
            if shower != closer:
                self._show(shower, best_show(self.deck, self.hands[shower])[0])
            if rounds[self.rules["layoffs"]]:
                for seat in [*self._round_from(shower)[1:], shower]:
                    yield from self._lay_off(seat)
        self.events["closer laid off"] += not perfect and not self.hands[closer]
        loose = [in_order(hand) for hand in self.hands]
        return closer, self._count(closer, points if perfect else 0, loose), False

    def _show(self, seat, melds):
        self.shows.append((seat, [card for meld in melds for card in meld.cards]))
        for meld in melds:
            self.events[f"{meld.kind} with {'a' if meld.wild else 'no'} wild"] += 1
            self.table.append(meld)
            self.hands[seat] = [card for card in self.hands[seat] if card not in meld.cards]

    def _lay_off(self, seat):
        while fits := [card for card in self.hands[seat] if self._melds_for(card)]:
            verb, card = yield from self._ask(seat, "layoff", [f"lay:{c}" for c in fits] + ["done"])
            if verb == "done":
                self.events["done"] += 1
                return
            meld, *others = self._melds_for(card)
            self.events[f"laid on a {meld.kind} with {'a' if meld.wild else 'no'} wild"] += 1
            self.events["laid with a choice of melds"] += bool(others)
            self.events["wild laid as itself"] += card in self.deck.wilds
            self.table[self.table.index(meld)] = self._extended(meld, card)
            self.hands[seat].remove(card)

    def _melds_for(self, card):
        fitting = [meld for meld in self.table if self._extended(meld, card)]
        return sorted(fitting, key=lambda meld: meld.kind != "run")

    def _extended(self, meld, card):
        if meld.kind == "set" and card == meld.wild_place:  # a set's wild has no suit
            free = [f"{rank(card)}{s}" for s in SUITS if f"{rank(card)}{s}" not in meld.places]
            return meld._replace(places=(*meld.places, *free), wild_place=free[0]) if free else None
        places = (*meld.places, card)
        fits = kind_as_they_stand(self.deck, places) == meld.kind
        return meld._replace(places=places) if fits else None

    def _count(self, closer, bonus, loose):
        points = [self.deck.value(loose[seat]) + bonus * (seat == closer) for seat in self.seats]
        table = [meld.cards for meld in self.table]
        self.last_deal = {"closer": closer, "points": points, "table": table, "loose": loose}
        return points
