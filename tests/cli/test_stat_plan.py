"""How stat groups events and repeats the workload, on synthetic PMUs."""

import errno

import pytest
from counting import ANY_CONFIG, FakeMachine, broadwell, fake_event, needs_root, value
from kernel_tree import needs_kernel_tree

# Raw codes that any general counter can count. With SMT, Broadwell has four of those.
CODES = [0x0108, 0x0208, 0x0408, 0x0149, 0x0249, 0x0449, 0x0185, 0x0285, 0x0485]
NAMES = [f"r{code:x}" for code in CODES]
COUNTS = [fake_event(4, code, (6000 * code, 6000, 6000)) for code in CODES]
BOTH_ON_COUNTER_2 = "{L1D_PEND_MISS.PENDING,CYCLE_ACTIVITY.STALLS_L1D_PENDING}"


def events(count):
    return "-e" + ",".join(NAMES[:count])


def assert_true_counts(rows):
    assert [(row["event"], value(row)) for row in rows] == [
        (name, 6000 * code) for name, code in zip(NAMES[: len(rows)], CODES)
    ]


def test_events_are_opened_in_the_fewest_groups_and_shown_as_typed(tmp_path):
    rows = broadwell(tmp_path, COUNTS, limit=4).rows(events(9), "true")
    assert_true_counts(rows)
    assert {(row["status"], row["pcnt-running"]) for row in rows} == {("scaled", 33.33)}
    assert not any("note" in row for row in rows)


def test_no_plan_opens_events_as_typed(tmp_path):
    machine = broadwell(tmp_path, COUNTS, limit=4)
    machine.rows("--no-plan", events(6), "true")
    assert machine.opened() == [(4, code, -1, 0) for code in CODES[:6]]


def test_with_no_pmu_nothing_is_probed_or_rerun(tmp_path):
    machine = FakeMachine(tmp_path, {}, [fake_event(1, 2, (5, 1, 1))], "GenuineIntel-6-3D-4")
    result = machine.run("stat", "--rerun", "-e{faults,cycles},instructions", "echo")
    assert result.stdout == "\n" and "different runs" not in result.stderr
    assert machine.opened().count((1, 2, -1, 0)) == machine.opened().count((0, 1, -1, 0)) == 1


def test_braces_that_do_not_fit_are_split_with_the_reason(tmp_path):
    machine = broadwell(tmp_path)
    for row in machine.rows("-e", BOTH_ON_COUNTER_2, "true"):
        assert value(row) > 0 and "was split" in row["note"] and "counter 2" in row["note"]
    assert not any(in_group for *_, in_group in machine.opened())
    assert machine.run("stat", "-e", BOTH_ON_COUNTER_2, "true").stderr.count("was split") == 1


@pytest.mark.parametrize(
    "counters, cause", [({"limit": 3}, "kernel refused"), ({"limit": 4, "free": 3}, "did not run")]
)
def test_a_planned_group_that_fails_on_the_kernel_is_split(tmp_path, counters, cause):
    machine = broadwell(tmp_path, COUNTS, **counters)
    rows = machine.rows(events(4), "true")
    assert_true_counts(rows)
    assert all(cause in row["note"] and row["pcnt-running"] == 50 for row in rows)
    rows = machine.rows("--rerun", events(4), "true")
    assert_true_counts(rows)
    assert {(row["run"], row["status"]) for row in rows} == {(1, "measured"), (2, "measured")}


def test_a_group_that_is_refused_only_on_the_target_is_split(tmp_path):
    refusal = fake_event(0, 1, (5, 1, 1), cpu=0, group_errno=errno.EINVAL)
    rows = broadwell(tmp_path, [refusal]).rows("-C0", "-e{cycles,instructions}", "true")
    assert [value(row) for row in rows] == [6000, 5] and "was split" in rows[1]["note"]


def test_the_kernel_has_the_last_word_on_an_event_that_the_plan_leaves_out(tmp_path):
    words = ["-e", "cycles,stalled-cycles-backend", "true"]
    assert value(broadwell(tmp_path / "takes").rows(*words)[1]) > 0
    refusing = broadwell(tmp_path / "refuses", [fake_event(0, 8, errno=errno.ENOENT)])
    cycles, stalls = refusing.rows(*words)
    assert value(cycles) > 0 and stalls["status"] == "unavailable" and stalls["reason"]


@needs_root
def test_a_group_holds_one_cgroup(tmp_path):
    machine = broadwell(tmp_path, COUNTS)
    result = machine.run("stat", "-C0", events(2), "-G", "/,", "true", status=None)
    if "no cgroup file system" in result.stderr:
        pytest.skip("needs cgroups")
    assert machine.opened() == [(4, code, 0, 0) for code in CODES[:2]]


def test_rerun_gives_exact_counts_and_says_where_they_come_from(tmp_path):
    machine = broadwell(tmp_path, [*COUNTS, fake_event(1, 2, (7, 1, 1))], limit=4)
    *rows, faults = machine.rows("--rerun", events(9), "-efaults", "true")
    assert_true_counts(rows)
    assert {row["status"] for row in rows} == {"measured"} and value(faults) == 7
    result = machine.run("stat", "--rerun", "-r2", events(9), "echo")
    assert result.stdout == "\n" * 6
    assert "3 different runs" in result.stderr and f" {6000 * CODES[8]} " in result.stderr


def test_groups_of_different_pmus_share_a_run(tmp_path):
    pmus = {"meter": {"type": 20, "cpumask": "0"}}
    machine = broadwell(tmp_path, [fake_event(20, ANY_CONFIG, (1, 1, 1))], pmus=pmus)
    result = machine.run("stat", "--rerun", events(5), "-emeter/event=1/,meter/event=2/", "echo")
    assert result.stdout == "\n\n"


def test_rerun_keeps_the_first_failure(tmp_path):
    script = "echo; test -e ran || { touch ran; exit 7; }"
    words = ["stat", "--rerun", events(5), "sh", "-c", script]
    assert broadwell(tmp_path).run(*words, cwd=tmp_path, status=7).stdout == "\n\n"
    result = broadwell(tmp_path).run("stat", "--rerun", events(5), "./missing", status=127)
    assert result.stderr.count("cannot run") == 1


def test_an_interrupted_rerun_shows_only_whole_runs(tmp_path):
    script = "if test -e ran; then kill -TERM $PPID; exec sleep 60; fi; touch ran"
    words = ["--rerun", events(9), "sh", "-c", script]
    for row in broadwell(tmp_path, COUNTS).rows(*words, cwd=tmp_path, status=143):
        assert row["status"] == "measured" if row["run"] == 1 else "stopped" in row["reason"]


@pytest.mark.parametrize("words", [["-a"], ["-I100", "true"]])
def test_rerun_needs_whole_runs_of_a_command(tmp_path, words):
    assert "--rerun" in broadwell(tmp_path).run("stat", "--rerun", *words, status=125).stderr


def test_an_event_for_one_kind_of_core_is_not_opened_without_its_type(tmp_path):
    machine = FakeMachine(tmp_path, {}, [fake_event(0, 1, (5, 1, 1))], "GenuineIntel-6-97-2")
    result = machine.run("stat", "-j", "-e", "cpu_atom/instructions/", "true", status=None)
    if result.returncode == 125:
        pytest.skip("needs the kernel's event tables")
    assert "unavailable" in result.stderr and not machine.opened()


def test_a_topdown_event_gets_slots_as_its_leader_but_no_row_for_it(tmp_path):
    needs_kernel_tree()
    cpu = {"type": 4, "format/umask": "config:8-15", "events/slots": "event=0,umask=0x4"}
    cpu["events/topdown-retiring"] = "event=0,umask=0x80"
    counts = [fake_event(4, 0x400, (1000, 1, 1)), fake_event(4, 0x8000, (250, 1, 1))]
    machine = FakeMachine(tmp_path, {"cpu": cpu}, counts, "GenuineIntel-6-7E-5")
    rows = machine.rows("-e", "topdown-retiring", "true")
    assert [(row["event"], value(row)) for row in rows] == [("topdown-retiring", 250)]
    assert machine.opened()[-2:] == [(4, 0x400, -1, 0), (4, 0x8000, -1, 1)]
