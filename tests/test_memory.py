import pytest

from geneloom.memory import usable_bytes

MB = 2**20


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/job/step\n", {"job/step/memory.max": "max\n", "job/memory.max": 300 * MB}),
        ("0::/\n", {"memory.max": 300 * MB}),
        ("5:cpu:/\n4:memory:/docker/abc\n", {"memory/memory.limit_in_bytes": 300 * MB}),
    ],
)
def test_the_tightest_control_group_counts(tmp_path, groups, files):
    contents = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{name}": files[name] for name in files}
    for name, content in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(content))
    assert usable_bytes(tmp_path) == 300 * MB


def test_a_slurm_job_gets_what_it_asked_for(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "0")
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "100")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    assert usable_bytes(tmp_path) == 200 * MB
