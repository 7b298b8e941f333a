import json
import random
import re
import shutil
import subprocess
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from chinchon_env.envs.aec import CardGameEnv
from chinchon_env.errors import InputError
from chinchon_env.records import RecordError, RecordWriter, read_episodes, read_records
from chinchon_env.records.files import decode
from chinchon_env.records.format import MAX_LINE
from chinchon_env.spec.registry import find_game
from tests.recording import KICKABLE, SAMPLE, opening, recorded, saved

TEXT = SAMPLE.read_text()
LINES = TEXT.splitlines()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "games.jsonl"


def gist(path):
    return [(r.game, r.rules, r.seed, r.episode, r.actions, r.rewards) for r in read_records(path)]


def changed(line, **fields):
    return json.dumps(json.loads(line) | fields)


def in_other_letters(change):
    return re.sub(r'"[\w :-]*"', lambda string: change(string[0]), TEXT).encode()


@pytest.mark.parametrize("version", [1, 2])
def test_a_file_of_each_version_is_read(version):
    records = list(read_records(SAMPLE.with_name(f"records_v{version}.jsonl")))
    assert [record.game for record in records] == ["chinchon", "sasaki", "chinchon", "sasaki"]
    assert (records[1].seed, records[1].episode) == (2**64 - 1, 2**63 - 1)
    assert records[2].rewards == [0.61, -0.61]
    assert records[3].rewards is None


def test_records_come_back_as_they_were_written(path):
    records = [
        recorded("chinchon", num_players=3, deck=50, limit=40, agents=["ñ", "a\nb", "\udc80"]),
        recorded("sasaki", 2**64 - 1, 2**63 - 1, {"hands": KICKABLE}, pair_points=(3, 2, 1)),
    ]
    assert list(read_records(saved(path, *records))) == records


def test_large_numbers_are_written_as_text_and_numpy_values_as_plain_ones(path):
    record = recorded("sasaki", 2**64 - 1)
    saved(path, replace(record, seed=np.uint64(record.seed), rewards=np.float32(record.rewards)))
    assert json.loads(path.read_text())["seed"] == "0xffffffffffffffff"
    assert list(read_records(path)) == [record]


@pytest.mark.parametrize("game", ["chinchon", "sasaki"])
def test_an_episode_holds_what_each_seat_saw_did_and_got(game, path):
    record = recorded(game, seed=5)
    [episode] = read_episodes(saved(path, record))
    env = CardGameEnv(find_game(game))
    env.reset(seed=5)
    for row, name in enumerate(record.actions):
        seat, obs = env.agents.index(env.agent_selection), env.observe(env.agent_selection)
        assert (episode.players[row], episode.actions[row]) == (seat, env.action_id(name))
        assert episode.returns[row] == record.rewards[seat]
        assert np.array_equal(episode.observations[row], obs["observation"])
        assert np.array_equal(episode.action_masks[row], obs["action_mask"])
        env.step(episode.actions[row])


def through_pandas(path):
    pandas = pytest.importorskip("pandas")
    pandas.read_json(path, lines=True).to_json(path, orient="records", lines=True)


def through_javascript(path):
    if not shutil.which("node"):
        pytest.skip("needs Node.js")
    code = """for (const line of require("fs").readFileSync(0, "utf8").trim().split("\\n"))
        console.log(JSON.stringify(JSON.parse(line)))"""
    path.write_bytes(subprocess.check_output(["node", "-e", code], input=path.read_bytes()))


@pytest.mark.parametrize("rewrite", [through_pandas, through_javascript])
def test_records_survive_other_tools(rewrite, path):
    records = [recorded("sasaki", 2**64 - 1 - i, 2**62 + i) for i in range(3)]
    records += [recorded("chinchon", 0x1E5, episode="deal"), opening(KICKABLE, "decline")]
    before = list(read_records(saved(path, *records)))
    rewrite(path)
    assert list(read_records(path)) == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_decoded(encoding):
    assert [decode(text.encode(encoding)) for text in ("", "ñ = 사사끼")] == ["", "ñ = 사사끼"]


@pytest.mark.parametrize("encoding", ["cp949", "utf-16-le", "utf-16-be", "utf-32"])
def test_no_other_encoding_is_guessed(encoding, path):
    line = json.dumps(json.loads(LINES[1]) | {"agents": ["사사끼"] * 4}, ensure_ascii=False)
    path.write_text(line, encoding)
    with pytest.raises(InputError, match="not UTF-8, or UTF-16 with a byte-order mark"):
        decode(path.read_bytes())
    with pytest.raises(RecordError, match=r"games\.jsonl.*not UTF-8"):
        list(read_records(path))


def test_an_unfinished_episode_has_no_returns(path):
    [episode] = read_episodes(saved(path, opening(KICKABLE, "decline", "play:3")))
    assert episode.returns.shape == (2,)
    assert np.isnan(episode.returns).all()


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        b"".join(line.encode("utf-8-sig") + b"\n" for line in LINES),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        ("\n" + TEXT.replace("\n", " \n\t\n")).encode(),
        TEXT.rstrip().encode(),
        in_other_letters(str.upper),
        TEXT.lower().encode(),
        in_other_letters(str.title),
        TEXT.replace('"18446744073709551615"', "18446744073709551615").encode(),
        "\n".join(changed(line, note="my own", version=1.0) for line in LINES).encode(),
    ],
    ids=range(12),
)
def test_a_file_saved_another_way_reads_like_a_clean_one(content, path):
    path.write_bytes(content)
    assert gist(path) == gist(SAMPLE)


MOVES = json.loads(LINES[0])["actions"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (
            LINES[0].partition('"actions":')[0] + '"actions":["draw:stock","disc',
            "cut off at move 2",
        ),
        (LINES[0][:30], "cut off at column 30"),
        (changed(LINES[0], actions=[*MOVES[:2], "done"]), "move 3: done is not legal for player_"),
        (changed(LINES[0], actions=[MOVES[0], "fold"]), "move 2: unknown action 'fold'"),
        (changed(LINES[0], actions=MOVES[:4]), "move 5 is missing"),
        (changed(LINES[0], actions=[*MOVES, "done"]), "after the end"),
        (changed(LINES[0], rewards=[9, 9, 9]), "but its moves give"),
        (changed(LINES[0], rewards=[float("nan")] * 3), "but its moves give"),
        (changed(LINES[0], rewards=None), "finish the episode"),
        (changed(LINES[0], version=3), "reads versions 1 and 2 of records, not 3"),
        (LINES[0].replace("true", "TRUE"), "not JSON at column"),
        (changed(LINES[0], seed=1.8446744073709552e19), "seed must be a whole number"),
        (changed(LINES[0], agents=["me"]), "'agents' must be a list of 3 names"),
        (changed(LINES[0], rules={"dekc": 40}), "did you mean 'deck'"),
        (changed(LINES[0], deal={"hands": 3}), "a deal needs 'hands'"),
        (LINES[0][:-1] + ',"Seed":"2"}', "'seed' is given twice"),
        ('{"a":' + "[" * 100_000, "nested too deeply|cut off"),
        ('{"a":"' + '\\"' * 500_000, "cut off"),
        ("game,seed", "a record is a JSON object"),
        ("{", "on one line"),
        (" " * MAX_LINE + LINES[0], "longer than the limit of 2,097,152"),
    ],
    ids=range(21),
)
def test_a_bad_line_is_named_after_the_episodes_before_it_are_read(line, cause, path):
    path.write_text(f"{LINES[1]}\n\n{line}")
    records = read_records(path)
    assert next(records).game == "sasaki"
    with pytest.raises(RecordError, match=rf"games.jsonl, line 3: .*({cause})"):
        next(records)


def test_bad_lines_can_be_skipped(path):
    path.write_text("\n".join([LINES[0][:99], "x" * (3 * MAX_LINE), LINES[1], "[]"]))
    errors = []
    assert [r.game for r in read_records(path, on_error=errors.append)] == ["sasaki"]
    assert [str(error).split(", line ")[1][0] for error in errors] == ["1", "2", "4"]


def test_a_writer_adds_to_a_file_even_after_a_cut_off_line(path):
    path.write_text(TEXT + LINES[0][:99])
    record = recorded("sasaki")
    saved(path, record)
    assert list(read_records(path, on_error=str)) == [*read_records(SAMPLE), record]


@pytest.mark.parametrize("content", [b"[ppo]\n", b'{"results": []}', TEXT.encode("utf-16")])
def test_a_writer_leaves_other_files_alone(content, path):
    path.write_bytes(content)
    with pytest.raises(ValueError, match="not a record file"):
        RecordWriter(path)
    assert path.read_bytes() == content


def test_an_episode_can_be_read_as_soon_as_it_is_written(path):
    with RecordWriter(path) as writer:
        writer.write(recorded("sasaki"))
        assert len(list(read_records(path))) == 1


def test_a_writer_refuses_what_could_not_be_read_back(path):
    with pytest.raises(ValueError, match="too long to record"):
        saved(path, replace(recorded("sasaki"), actions=["pass"] * MAX_LINE))
    assert path.read_bytes() == b""


def test_the_reader_holds_one_episode_at_a_time(path):
    path.write_text((changed(LINES[1], agents=["long" * 2_500] * 4) + "\n") * 100)
    next(read_episodes(path))
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_episodes(path)) == 100
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()


ODD_VALUES = [
    None,
    True,
    -1,
    1.5,
    10**400,
    "",
    "\x00",
    "9" * 99,
    [],
    [[]],
    [None] * 2,
    {},
    {"": {}},
]


def damaged(rng):
    line = rng.choice(LINES)
    if rng.random() < 0.4:
        at = rng.randrange(len(line))
        return line[:at].encode() + rng.randbytes(rng.randrange(3)) + line[at + 1 :].encode()
    fields = holder = json.loads(line)
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (holder[key] and isinstance(holder[key], dict | list) and rng.random() < 0.7):
            break
        holder = holder[key]
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = rng.choice(ODD_VALUES)
    return json.dumps(fields).encode()


def test_damage_of_any_kind_gives_our_own_error_or_an_episode(path):
    rng, errors = random.Random(0), []
    path.write_bytes(b"\n".join(damaged(rng) for _ in range(2000)))
    episodes = sum(1 for _ in read_episodes(path, on_error=errors.append))
    assert episodes + len(errors) >= 2000
    assert len(errors) > 1500
    assert max(len(str(error)) for error in errors) < 1000


def test_a_record_with_an_unknown_option_needs_a_newer_version(path):
    path.write_text(SAMPLE.read_text().replace('"rules":{', '"rules":{"decks":2,', 1))
    with pytest.raises(RecordError, match=r"line 1: it needs a newer version.*'decks'"):
        list(read_records(path))


def test_a_record_from_before_the_house_rules_is_the_default_game():
    rules = next(read_records(SAMPLE)).rules
    assert '"closing"' not in SAMPLE.read_text()
    assert (rules["closing"], rules["match_end"], rules["reentries"]) == ("one_card", "first", 0)
