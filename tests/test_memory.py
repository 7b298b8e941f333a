"""Sizes that cannot fit are refused, whichever limit is in the way."""

import sys

import pytest

from chinchon_env import memory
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
