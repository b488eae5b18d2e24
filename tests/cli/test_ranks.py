"""Files of a parallel job, with the launcher's variables set by hand."""

import socket

import pytest
from support import run, run_json, write_tree


def record_to(pattern, folder, env, **options):
    return run("record", "-e", "cpu-clock", "-o", pattern, "true", cwd=folder, env=env, **options)


@pytest.mark.parametrize(
    "env",
    [{"SLURM_PROCID": "7"}, {"PMI_RANK": "7"}, {"SLURM_PROCID": "0", "OMPI_COMM_WORLD_RANK": "7"}],
)
def test_rank_and_host_are_expanded(env, tmp_path):
    record_to("%r-%h-100%%-%x", tmp_path, env)
    assert [path.name for path in tmp_path.iterdir()] == [f"7-{socket.gethostname()}-100%-%x"]


def test_a_rank_needs_a_launcher(tmp_path):
    assert "not started by mpirun or srun" in record_to("%r", tmp_path, {}, status=125).stderr


def test_ranks_that_share_a_file_are_warned(tmp_path):
    env = {"PMI_RANK": "1", "PMI_SIZE": "4"}
    assert "every rank writes to same" in record_to("same", tmp_path, env).stderr
    assert "every rank" not in record_to("own-%p", tmp_path, env).stderr


def merge(folder, texts, *arguments):
    write_tree(folder, texts)
    result = run_json("metrics", "--cpu", "power8", *arguments, *texts, cwd=folder)
    return {
        entry.get("event") or entry["name"]: entry for entry in result["counts"] + result["metrics"]
    }


def counts(cycles, instructions):
    return f"{cycles},,cycles,1000,100.00,,\n{instructions},,instructions,1000,100.00,,\n"


def test_counts_and_metrics_across_ranks(tmp_path):
    found = merge(tmp_path, {"a": counts(100, 200), "b": counts(400, 200), "c": counts(100, 50)})
    keys = ["value", "min", "mean", "max", "imbalance", "max_file"]
    assert [found["cycles"][key] for key in keys] == [600, 100, 200, 400, 1, "b"]
    assert [found["ipc"][key] for key in keys] == [1, 0.5, 1, 2, 1, "a"]
    assert "100.0%  b" in run("metrics", "--cpu", "power8", "a", "b", "c", cwd=tmp_path).stdout
    table = run("metrics", "--cpu", "power8", "-x,", "a", "b", "c", cwd=tmp_path).stdout
    assert "count,cycles,,measured,b,3,600,100,200,400,1\n" in table


def test_equal_ranks_have_no_imbalance(tmp_path):
    text = "0.10,msec,task-clock,1000,100.00,,\n0,,page-faults,1000,100.00,,\n"
    found = merge(tmp_path, dict.fromkeys("abc", text))
    assert found["task-clock"]["imbalance"] == found["page-faults"]["imbalance"] == 0


def test_a_total_that_lacks_a_rank_has_no_value(tmp_path):
    found = merge(tmp_path, {"a": counts(100, 200), "b": counts("<not counted>", 200)})
    assert [found["cycles"][key] for key in ("value", "file_count", "status")] == [
        None,
        1,
        "partial",
    ]
    assert found["ipc"]["value"] is None and found["instructions"]["value"] == 400


def test_files_with_other_events_get_their_own_metrics(tmp_path):
    branches = "100,,branches,1000,100.00,,\n5,,branch-misses,1000,100.00,,\n"
    found = merge(tmp_path, {"a": counts(1, 2), "b": counts(1, 2) + branches, "c": branches})
    assert found["ipc"]["file_count"] == found["branch_miss_rate"]["file_count"] == 2
