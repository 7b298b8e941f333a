"""The outline of each kind of result."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from chinchon_env.display.scene import counted
from chinchon_env.spec.registry import find_game

from ...kits import kit_of
from ..entrants import as_played
from ..results import (
    Comparison,
    CrossPlay,
    Details,
    Evaluation,
    Exploitation,
    Result,
    StrengthCurve,
    Tournament,
)
from .cells import chance, label, letter, reward, with_interval
from .outline import Bars, Curves, Outline, Table, checkpoints

_OVER_DEALS = "Intervals are 95%, over deals; they do not cover the luck of a training seed."
_METHODS = {"trained": "The trained response", "search": "A local best response, by search,"}


def outline_of(result: Any) -> Outline:
    """That of any `result`."""
    kinds: dict[str, Callable[[Any], Outline]] = {
        "eval": _evaluation,
        "exploit": _exploitation,
        "tournament": _tournament,
        "crossplay": _crossplay,
        "compare": _comparison,
        "curve": _strength,
    }
    return kinds[result["kind"]](result)


def _evaluation(result: Evaluation) -> Outline:
    duels, figures = result["results"], find_game(result["game"]).figures
    agents = [(result["agent"], result["details"])]
    if result["partner"] and result["partner_details"]:
        agents.append((result["partner"], result["partner_details"]))
    title = "{}, with {} as partner" if result["partner"] else "{}"
    title = title.format(*(as_played(*agent) for agent in agents))
    agents += [(duel["against"], duel["opponent"]) for duel in duels]
    names = [as_played(duel["against"], duel["opponent"]) for duel in duels]
    rows = [
        ["against", *names],
        ["games", *(f"{duel['games']:,}" for duel in duels)],
        ["mean reward", *map(reward, duels)],
        ["win rate", *(with_interval(d["win_rate"], d["win_rate_ci95"], ".1%") for d in duels)],
        ["draw rate", *(f"{duel['draw_rate']:.1%}" for duel in duels)],
    ]
    for figure in figures:
        form = ".1%" if figure.bounds == (0, 1) else ".2f"
        estimates = [duel["figures"][figure.name] for duel in duels]
        cells = [with_interval(each["value"], each["ci95"], form) for each in estimates]
        rows.append([figure.name.replace("_", " "), *cells])
    for whose in ("agent", "opponent"):
        own: list[Any] = [duel.get(f"{whose}_figures", {}) for duel in duels]
        for name in dict.fromkeys(name for each in own for name in each):
            rows.append([f"{whose}'s {name}", *(f"{each.get(name, 0):,.12g}" for each in own)])
    alerts = [f"{warning}." for warning in result.get("warnings", ())]  # type: ignore[attr-defined]
    alerts += [
        f"The precision of {result['precision']:g} was not reached against {d['against']}: "
        f"{d['games']:,} games gave +-{(d['ci95'][1] - d['ci95'][0]) / 2:.3g}."
        for d in duels
        if d["precision_reached"] is False
    ]
    notes = [*checkpoints(agents), _OVER_DEALS, *_seating(result, result["seating"])]
    notes += ["A dash means that the occasion never arose."] * any("-" in row[1:] for row in rows)
    key = [f"{figure.name.replace('_', ' ')}: {figure.doc}" for figure in figures]
    pairs = list(zip(names, duels, strict=True))
    sections: list[Table | Bars] = [
        Bars(
            "Mean reward, against each opponent",
            [(n, d["mean_reward"], d["ci95"]) for n, d in pairs],
        ),
        Bars("Win rate", [(n, d["win_rate"], d["win_rate_ci95"]) for n, d in pairs], shares=True),
        Table("How it plays", rows, key=key),
    ]
    return Outline(title, agents, alerts, [], notes, sections if duels else [], _runs(agents[:1]))


def _exploitation(result: Exploitation) -> Outline:
    findings = []
    if result["lower_bound"] is not None:
        for name, score in result["methods"].items():
            findings.append(f"{_METHODS[name]} gets {reward(score)} in {score['games']:,} games.")
        findings.append(
            f"The agent can be exploited for at least {result['lower_bound']:.3f} a game. "
            "That is a lower bound: a better response may exist."
        )
    return _evaluation(result)._replace(title="A trained response", findings=findings)


def _tournament(result: Tournament) -> Outline:
    agents, ratings = {agent["name"]: agent for agent in result["agents"]}, result["ratings"]
    rows = [["agent", "rating", "behind the best", "chance of being best"]] + [
        [
            label(entry["agent"], agents[entry["agent"]]),
            with_interval(entry["rating"], entry["ci95"]),
            with_interval(entry["behind_best"], entry["behind_best_ci95"], ".3f")
            if i
            else "the best",
            chance(entry["best_share"]),
        ]
        for i, entry in enumerate(ratings)
    ]
    bars = [(row[0], e["rating"], e["ci95"]) for row, e in zip(rows[1:], ratings, strict=True)]
    name = "Ratings: reward against the average entrant"
    sections: list[Table | Bars] = [Bars(name, bars), Table(name, rows)] if ratings else []
    if any(map(any, result["cross_table"])):
        name = "Each row's mean reward against each column"
        sections.append(
            _matrix(name, result["agents"], result["cross_table"], "vs", result["games"])
        )
    notes = [
        _OVER_DEALS,
        "A rating is the reward by which an agent beats the average entrant.",
        "A cell is the row's mean reward in one seat, against the column in the others.",
        *_seating(result, "rotation"),
    ]
    title, entrants = f"Tournament of {result['games']:,} games a pairing", list(agents.items())
    return Outline(title, entrants, [], [], notes, sections, _runs(entrants))


def _crossplay(result: CrossPlay) -> Outline:
    name, games = "Each row's mean reward with each column as its partner", result["games"] or 0
    table = _matrix(name, result["agents"], result["matrix"], "with", games)
    for i, row in enumerate(table.rows[1:], 1):
        row[i] += " (itself)" * bool(row[i])
    findings = []
    if result["self_play"] and result["cross_play"] and result["gap"]:
        partners = sorted(result["partners"], key=lambda each: -each["mean_reward"])
        close = [each["partner"] for each in partners[1:] if each["behind_best_ci95"][0] <= 0]
        rivals = f"{len(close)} others" if close[2:] else " and ".join(close)
        doubt = f", though it is not told apart from {rivals}" if close else ""
        table.rows.append(["mean of the column", *map(reward, result["partners"])])
        findings = [
            f"The best partner is {partners[0]['partner']}, with {reward(partners[0])}{doubt}.",
            f"With itself as partner, an agent gets {reward(result['self_play'])}.",
            f"With another, it gets {reward(result['cross_play'])}.",
            f"The gap is {reward(result['gap'])}.",
        ]
    opponent = result["against"], result["opponent"]
    agents = [*((agent["name"], agent) for agent in result["agents"]), opponent]
    notes = [*checkpoints([opponent]), _OVER_DEALS]
    notes += [f"A cell is the row's mean reward in {games:,} games with that partner."]
    notes += _seating(result, "partner")
    alerts = [f"Warning: {warning}." for warning in result["warnings"]]
    title = f"Cross-play against {as_played(*opponent)}"
    return Outline(title, agents, alerts, findings, notes, [table] if result["results"] else [])


def _comparison(result: Comparison) -> Outline:
    opponent, rows = (result["against"], result["opponent"]), [["", "seeds", "mean reward"]]
    alone = [opponent]
    for side in result["sides"]:
        rows.append([side["name"], str(side["seeds"]), reward(side)])
        for entry in (each for each in result["results"] if each["side"] == side["name"]):
            if side["seeds"] == 1:
                alone.append((entry["agent"], entry["details"]))
            if side["seeds"] > 1 or result["partial"]:
                rows.append([f"  {label(entry['agent'], entry['details'])}", "", reward(entry)])
    title = " less ".join(side["name"] for side in result["sides"])
    sections: list[Table | Bars | Curves] = [Table("The sides and their seeds", rows)]
    if result["difference"] is not None and result["ci95"]:
        bar = title, result["difference"], result["ci95"]
        sections.insert(0, Bars("The difference in mean reward", [bar]))
    notes = [
        *checkpoints(alone),
        f"Each seed played the same games against {result['against']}. Intervals are 95%. "
        "A side's covers its seeds and the deals; a single agent's, only the deals.",
        *_seating(result, "rotation"),
    ]
    agents = [*((entry["agent"], entry["details"]) for entry in result["results"]), opponent]
    alerts = [f"Warning: {warning}." for warning in result["warnings"]]
    sections = [*sections, *_curves(result)] if result["results"] else []
    return Outline(title, agents, alerts, list(_verdict(result, title)), notes, sections)


def _verdict(result: Comparison, title: str) -> Iterator[str]:
    if not result["ci95"]:
        return
    low, high = result["ci95"]
    if result["better"]:
        yield f"{result['better']} is better."
    yield (
        f"{title} is {with_interval(result['difference'], result['ci95'])} in reward, over "
        f"{result['games']:,} games a seed. The interval covers {result['covers']}."
    )
    if low <= 0 <= high:
        seeds, games, both = result["more_seeds"], result["more_games"], result["more_of_both"]
        ways = [f"{counted(seeds, 'more seed')} a side"] if seeds else []
        ways += [f"{counted(games, 'more game')} a seed"] if games else []
        if both:
            more_games = counted(both["games"], "more game")
            ways.append(f"{counted(both['seeds'], 'more seed')} together with {more_games}")
        plan = f"about {', or '.join(ways)}" if ways else "no practical number of seeds or games"
        yield f"They are not told apart. If the difference is as measured, {plan} would settle it."
    if (share := result["chance_a_beats_b"]) is not None:
        a, b = (side["name"] for side in result["sides"])
        yield f"The chance that a new seed of {a} beats one of {b}: {chance(share)}."


def _curves(result: Comparison) -> Iterator[Curves]:
    bands: Sequence[Mapping[str, Any]] = result["bands"]
    for axis, x_name in (("steps", "decisions trained on"), ("seconds", "seconds of training")):
        lines, note = (
            {},
            (
                f"A mark is the mean reward against {result['against']} of one checkpoint of each "
                f"seed, on the table's games, at their mean {axis}. The band is its 95% interval."
            ),
        )
        for side in (each["name"] for each in result["sides"]):
            points = [[p[axis], p["mean_reward"], *p["ci95"]] for p in bands if p["side"] == side]
            is_timed = all(point[0] is not None for point in points)
            lines[side] = points if is_timed else []
            note += "" if is_timed else f" {side} is left out, as its runs lack their metrics."
        if any(lines.values()):
            yield Curves(f"Learning curves, by {axis}", x_name, lines, note)  # type: ignore[arg-type]


def _strength(result: StrengthCurve) -> Outline:
    stages, best, opponent = (
        result["curve"],
        result["best"],
        (result["against"], result["opponent"]),
    )
    title, findings = f"Strength against {as_played(*opponent)}", []
    if best:
        findings = [
            f"The best is {label(best['agent'], best['details'])}. It gets {reward(best)} in "
            f"{best['games']:,} games on fresh deals: quote that, and not its row in the table, "
            "which was chosen for being the highest."
        ]
    rows = [["checkpoint", "steps", "mean reward", "win rate"]] + [
        [each["details"]["file"], f"{each['steps']:,}", reward(each), f"{each['win_rate']:.1%}"]
        for each in stages
    ]
    line: list[Sequence[float]] = [[s["steps"], s["mean_reward"], *s["ci95"]] for s in stages]
    sections: list[Table | Curves] = [Curves(title, "steps", {"": line}), Table(title, rows)]
    agents = [*((each["agent"], each["details"]) for each in stages), opponent]
    notes = [f"Each checkpoint played the same {each['games']:,} games." for each in stages[:1]]
    notes += [*checkpoints([opponent]), _OVER_DEALS, *_seating(result, "rotation")]
    return Outline(
        title, agents, [], findings, notes, sections if stages else [], _runs(agents[:-1])
    )


def _matrix(
    title: str, agents: list[Details], cells: Sequence[Sequence[Any]], word: str, games: int
) -> Table:
    """`word` says how a row meets a column. A cell says so if it has fewer than `games`."""
    rows, shades = [["", *(f"{word} {letter(i)}" for i in range(len(agents)))]], {}
    for i, (agent, own) in enumerate(zip(agents, cells, strict=True), 1):
        rows.append([f"{letter(i - 1)}: {label(agent['name'], agent)}", *[""] * len(own)])
        for j, cell in enumerate(own, 1):
            if cell:
                is_short = cell.get("games", games) < games
                rows[i][j] = reward(cell) + (f" in {cell['games']:,} games" if is_short else "")
                shades[i, j] = cell["mean_reward"]
    return Table(title, rows, shades, ["Blue is a gain for the row, and orange a loss."])


def _seating(result: Result, seating: str) -> list[str]:
    if not find_game(result["game"]).teams:
        return []
    how = {
        "partner": f"{kit_of(result['game']).partners} The reward is the agent's own.",
        "team": "The agent plays one whole team, then the other; rewards are its total / 2.",
        "rotation": "The other seats are the agent's partners as well as its opponents.",
    }
    return [how.get(seating, how["rotation"])]


def _runs(agents: Sequence[tuple[str, Details]]) -> list[str]:
    return list(dict.fromkeys(details["run"] for _, details in agents if "run" in details))
