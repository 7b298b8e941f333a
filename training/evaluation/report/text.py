"""A result in words: what the terminal prints, and the report repeats."""

from collections.abc import Iterator

from chinchon_env.display.scene import counted
from chinchon_env.errors import printable
from chinchon_env.spec.registry import find_game

from ..common import Result
from . import tables
from .tables import Rows, chance, reward, with_interval

_OVER_DEALS = "Intervals are 95%, over deals; they do not cover the luck of a training seed."
_METHODS = {"trained": "The trained response", "search": "A local best response, by search,"}


def as_text(result: Result) -> str:
    """The whole of any `result`, for a terminal."""
    blocks = [
        [f"{title(result)}: {heading(result)}", *alerts(result)],
        *(aligned(rows) for rows in _tables(result) if has_scores(result)),
        findings(result),
        list(notes(result)) if has_scores(result) else [],
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in blocks if lines)


def has_scores(result: Result) -> bool:
    """False of a `result` that was stopped before anything was scored."""
    return bool(result.get("results") or any(map(any, result.get("cross_table", ()))))


def title(result: Result) -> str:
    """What a `result` is about."""
    match result["kind"]:
        case "tournament":
            return f"Tournament of {result['games']:,} games a pairing"
        case "compare":
            return " less ".join(side["name"] for side in result["sides"])
        case "crossplay":
            return f"Cross-play against {result['against']}"
        case "exploit":
            return "A trained response"
    return result["agent"] + (f", with {result['partner']} as partner" if result["partner"] else "")


def heading(result: Result) -> str:
    """The game, the rules that are not its defaults, and the seed of a `result`."""
    defaults = find_game(result["game"]).options().as_dict()
    changed = [f"{k}={v}" for k, v in result["rules"].items() if v != defaults[k]]
    return f"{result['game']}, {', '.join(changed) or 'default rules'}, seed {result['seed']}"


def alerts(result: Result) -> Iterator[str]:
    """What a reader must know before the numbers of a `result`."""
    if result["partial"]:
        kept = "only what was finished is shown" if has_scores(result) else "nothing was scored"
        yield f"Stopped early, so this is partial: {kept}."
    for entry in result.get("results", ()):
        if entry.get("precision_reached") is False:
            low, high = entry["ci95"]
            yield (
                f"The precision of {result['precision']:g} was not reached against "
                f"{entry['against']}: {entry['games']:,} games gave +-{(high - low) / 2:.3g}."
            )
    yield from (f"Warning: {warning}." for warning in result.get("warnings", ()))


def findings(result: Result) -> list[str]:
    """The sentences that answer the question of a `result`; none that a partial one cannot bear."""
    if result.get("lower_bound") is not None:
        return [
            *(
                f"{_METHODS[name]} gets {reward(score)} in {score['games']:,} games."
                for name, score in result.get("methods", {}).items()
            ),
            f"The agent can be exploited for at least {result['lower_bound']:.3f} a game. "
            "That is a lower bound: a better response may exist.",
        ]
    if result.get("gap"):
        return [
            f"With itself as partner, an agent gets {reward(result['self_play'])}.",
            f"With another, it gets {reward(result['cross_play'])}.",
            f"The gap is {reward(result['gap'])}.",
        ]
    return list(_verdict(result)) if result.get("difference") is not None else []


def notes(result: Result) -> Iterator[str]:
    """Which checkpoints played in a `result`, and how to read it."""
    yield from dict.fromkeys(_checkpoint(*each) for each in agents_in(result) if "steps" in each[1])
    if result["kind"] == "compare":
        yield (
            f"Each seed played the same games against {result['against']}. Intervals are 95%. "
            "A side's covers its seeds and the deals; a single agent's, only the deals."
        )
    else:
        yield _OVER_DEALS
    if result["kind"] == "tournament":
        yield "A rating is the reward by which an agent beats the average entrant."
        yield "A cell is the row's mean reward in one seat, against the column in the others."
    if result["kind"] == "crossplay":
        yield f"A cell is the row's mean reward in {result['games']:,} games with that partner."
    if result["kind"] == "crossplay" or result.get("partner"):
        yield (
            "The partner plays the seats that the red tens put on the agent's team: none when the "
            "agent is alone, two when it faces a lone player. The reward is the agent's own."
        )
    elif result.get("seating") == "team":
        yield "The agent plays one whole team, then the other; rewards are its total / 2."
    elif find_game(result["game"]).teams:
        yield "The other seats are the agent's partners as well as its opponents."


def agents_in(result: Result) -> Iterator[tuple[str, Result]]:
    """The name and details of each agent in a `result` that its tables do not list by step."""
    if "details" in result:
        yield result["agent"], result["details"]
    if result.get("partner"):
        yield result["partner"], result["partner_details"]
    if result["kind"] == "compare":
        alone = [side["name"] for side in result["sides"] if side["seeds"] == 1]
        yield from ((e["agent"], e["details"]) for e in result["results"] if e["side"] in alone)
    for entry in (result, *result.get("results", ())):
        if "opponent" in entry:
            yield entry["against"], entry["opponent"]


def aligned(rows: Rows) -> list[str]:
    """The lines of a table."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _tables(result: Result) -> list[Rows]:
    match result["kind"]:
        case "tournament":
            ratings = [tables.rating_rows(result)] if result["ratings"] else []
            return [*ratings, tables.matrix_rows(result, "cross_table", "vs")]
        case "compare":
            return [tables.side_rows(result)]
        case "crossplay":
            return [tables.matrix_rows(result, "matrix", "with")]
    return [tables.evaluation_rows(result)]


def _checkpoint(name: str, details: Result) -> str:
    is_early = details.get("finished") is False
    return (
        f"{name} is the checkpoint at step {details['steps']:,}"
        f"{', before the end of its run' * is_early} (sha256 {details['sha256'][:12]})."
    )


def _verdict(result: Result) -> Iterator[str]:
    low, high = result["ci95"]
    difference = with_interval(result["difference"], result["ci95"])
    yield (
        f"A less B is {difference} in reward, over {result['games']:,} games a seed. "
        f"The interval covers {result['covers']}."
    )
    if low > 0 or high < 0:
        yield f"{'A' if low > 0 else 'B'} is better."
    else:
        ways = [
            f"{counted(more, what)} a {each}"
            for more, what, each in (
                (result["more_seeds"], "more seed", "side"),
                (result["more_games"], "more game", "seed"),
            )
            if more
        ]
        if both := result["more_of_both"]:
            seeds, games = counted(both["seeds"], "more seed"), counted(both["games"], "more game")
            ways.append(f"{seeds} together with {games}")
        plan = f"about {', or '.join(ways)}" if ways else "no practical number of seeds or games"
        yield f"They are not told apart. If the difference is as measured, {plan} would settle it."
    if result["chance_a_beats_b"] is not None:
        share = chance(result["chance_a_beats_b"])
        yield f"The chance that a new seed of A beats one of B: {share}."
