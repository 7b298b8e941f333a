"""The code and the commands in the manual run, cut down to a few games and steps."""

import io
import re
import shlex
import tomllib
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BRIEFLY = "--set games=16 --set horizon=8 --set monitor='' --steps 1"
RUN_ELSEWHERE = r"cuda|examples\.|_ppo|openai:|--loader|--web"
OPTIONAL = r"^(?:from|import) (sb3_contrib|torchrl|tianshou|datasets|minari)"
SHORTER = {
    "dataset": "--games 4",
    "curve": "--games 4",
    "train": BRIEFLY,
    "exploit": f"{BRIEFLY} --games 4 --set monitor_games=2",
    "belief": "--steps 1 --games 2",
    "eval": "--games 4",
    "tournament": "--games 4",
    "sweep": f"{BRIEFLY} --seeds 1",
    "compare": "--games 4",
    "crossplay": "--games 4",
    "bench": "--seconds 0.001 --game sasaki",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def shortened(line):
    words = shlex.split(re.sub(r"--(seconds|steps) \S+", "", line), comments=True)[1:]
    if "--from" in words:
        return words
    return words + shlex.split(SHORTER.get(words[0], ""))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_commands_and_code_run(page, chinchon, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    lines = [line for line in lines if line.startswith("chinchon ")]
    lines = [line for line in lines if not re.search(RUN_ELSEWHERE, line)]
    if "--out runs/first" not in "".join(lines):
        lines.insert(0, "chinchon train chinchon --out runs/first")
    if page.stem == "own-game":
        Path("guts.py").write_text(blocks(page, "python")[0])
    elif page.stem == "datasets":
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    elif "games.jsonl" in page.read_text("utf-8"):
        lines.insert(0, "chinchon eval greedy --against greedy --record games.jsonl")
    for line in lines:
        monkeypatch.setattr("sys.stdin", io.StringIO("quit\n"))
        status, _, error = chinchon(*shortened(line))
        assert status == 0, f"{line}\n{error}"
    names = {}
    for code in blocks(page, "python"):
        if all(map(find_spec, re.findall(OPTIONAL, code, re.M))):
            exec(compile(code, str(page), "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("page", ["interface", "pipelines"])
def test_a_first_example_plays_the_same_each_time(page):
    def last_observation():
        seeded = (code for code in blocks(ROOT / f"docs/{page}.md", "python") if "seed=7" in code)
        exec(next(seeded), names := {})
        return names["observation"] if "observation" in names else names["obs"]["observation"]

    assert last_observation().tolist() == last_observation().tolist()


def test_the_install_asks_for_no_version_that_fails_or_is_missing_on_a_platform():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = map(Requirement, chain(*project["optional-dependencies"].values()))
    allowed = {each.name: each.specifier for each in wanted}
    assert "0.4.3" not in allowed["safetensors"]
    assert "0.5.7" not in allowed["onnxscript"]
    [torch] = re.findall(r"^torch.*", (ROOT / "constraints.txt").read_text("utf-8"), re.M)
    assert "2.6.0" in Requirement(torch).specifier
