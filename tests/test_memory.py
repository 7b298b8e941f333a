"""Sizes that cannot fit are refused, whichever limit is in the way."""

import re
import sys
import tracemalloc

import gymnasium
import pytest

from chinchon_env import chinchon_v0, memory
from chinchon_env.memory import require_memory

GB = 10**9
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Writes the files of a made-up machine with 8 GB free."""
    monkeypatch.setattr(memory, "_PROC", tmp_path / "proc")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path / "cgroup")

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    write({"proc/meminfo": "MemTotal: 16000000 kB\nMemAvailable: 7812500 kB\nSwapFree: 0 kB"})
    return write


def test_the_refusal_gives_both_figures(system):
    require_memory(8 * GB, "this")
    with pytest.raises(ValueError, match=r"^that needs about 9.50 GB .* only 8.00 GB .* machine"):
        require_memory(9_500_000_000, "that")


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/job/step",
            "cgroup/job/step/memory.max": "max",
            "cgroup/job/step/memory.current": GB,
            "cgroup/job/memory.max": 4 * GB,
            "cgroup/job/memory.current": 3 * GB,
            "cgroup/job/memory.stat": f"anon {2 * GB}\ninactive_file {GB}",
        },
        {
            "proc/self/cgroup": "5:cpu,cpuacct:/docker/1\n4:memory:/docker/1",
            "cgroup/memory/memory.limit_in_bytes": 4 * GB,
            "cgroup/memory/memory.usage_in_bytes": 3 * GB,
            "cgroup/memory/memory.stat": f"total_inactive_file {GB}",
        },
    ],
    ids=["v2", "v1"],
)
def test_a_cgroup_above_the_process_counts_and_its_file_cache_does_not(system, files):
    system(files)
    require_memory(2 * GB, "this")
    with pytest.raises(ValueError, match=r"only 2\.00 GB is available in this cgroup"):
        require_memory(3 * GB, "that")


@on_linux
def test_a_limit_on_the_address_space_counts_what_is_already_mapped(system, monkeypatch):
    import resource

    limits = {resource.RLIMIT_AS: 3 * GB}
    monkeypatch.setattr(resource, "getrlimit", lambda k: (limits.get(k, resource.RLIM_INFINITY), 0))
    system({"proc/self/status": "Name:\tpython\nVmSize:\t 2500000 kB"})
    with pytest.raises(ValueError, match=r"only 440 MB .*ulimit -v"):
        require_memory(GB, "that")


@on_linux
def test_this_machine_is_read():
    require_memory(2**25, "this")
    with pytest.raises(ValueError, match="is available"):
        require_memory(10**18, "that")


def loop_on(games):
    step = games.reset(seed=0)
    for _ in range(3):
        masks = step[-1]["action_mask"] if type(step) is tuple else step.action_mask
        step = games.step(masks.argmax(1))


MAKERS = {
    "batch": lambda count: chinchon_v0.batch(count, max_turns=2000),
    "vector": lambda count: gymnasium.make_vec("chinchon_env/Sasaki-v0", count, extras=["history"]),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_too_many_games_are_refused_with_an_estimate_that_is_near_the_truth(kind, system):
    loop_on(MAKERS[kind](1))  # compiles
    tracemalloc.start()
    loop_on(MAKERS[kind](4096))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with pytest.raises(ValueError, match=r"=1,048,576.* needs about .* only 8\.00 GB") as error:
        MAKERS[kind](2**20)
    estimate = float(re.search(r"about (\S+) GB", str(error.value))[1]) * GB
    assert estimate / 256 == pytest.approx(peak, rel=0.25)


def test_too_many_copies_are_refused(system):
    games = chinchon_v0.batch(1, max_turns=10_000)
    games.reset(seed=0)
    with pytest.raises(ValueError, match="needs about"):
        games.select([0] * 2**20)
