"""report -U, --parent, -g srcline and --show-cpu-utilization, and diff --sort."""

import pytest
from counting import needs_counters
from perfdata_builder import CONTEXT_KERNEL, KERNEL
from report_stacks import Stacks, body
from support import PMUKIT, execute, run, run_json

UNMAPPED = 0x1234000
TWO_CALLS = """char all[1 << 22];
void touch(int from, int pages) { while (pages--) all[(from + pages) * 4096] = 1; }
int main() {
  touch(1, 300);
  touch(400, 100); touch(600, 200);
}
"""


def cells(text):
    return [line.split() for line in body(text)]


@pytest.fixture
def stacks(tmp_path):
    made = Stacks(tmp_path).add_all({"main;do_a;do_b;read": 50, "main;do_a": 20, "main;idle": 10})
    made.recording.sample(UNMAPPED, period=20, callchain=[])
    return made


def test_unresolved_samples_and_callers_can_be_hidden(stacks):
    chain = [CONTEXT_KERNEL, stacks.address("idle"), UNMAPPED, stacks.address("main")]
    stacks.recording.sample(chain[1], period=20, cpumode=KERNEL, callchain=chain)
    assert "0x" in "".join(stacks.lines("-g", "folded,0"))
    assert "0x" not in "".join(stacks.lines("-U", "-g", "folded,0"))
    assert "30.00% idle;main" in stacks.lines("-U", "--no-children", "-g", "folded")
    assert stacks.table("comm", "-U") == [("demo", 100)]


def test_rows_by_parent(stacks):
    nearest = [("do_b", 50), ("[other]", 30), ("do_a", 20)]
    assert stacks.table("parent", "--parent", "^do_") == nearest
    assert stacks.table("parent", "-p", "^do_", "-x", "-g", "caller") == [("do_a", 70)]
    assert stacks.lines("-p", "_b$", "-x", "--no-children", "-g", "none", "-s", "comm")[
        0
    ].split() == ["50.00%", "demo", "do_b"]
    assert "regular expression" in stacks.run("--parent", "(", status=2).stderr
    assert "needs --parent" in stacks.run("-x", status=2).stderr


def test_a_rows_cost_is_split_between_kernel_and_user(stacks):
    options = ["--show-cpu-utilization", "--no-children", "-g", "none", "--sort", "comm"]
    assert cells(stacks.run(*options).stdout) == [["100.00%", "80.00%", "20.00%", "demo"]]
    rows = stacks.events("--show-cpu-utilization", "--children", "-s", "symbol")[0]["rows"]
    split = {row["symbol"]: (row["sys_period"], row["usr_period"]) for row in rows}
    assert (split["main"], split["do_a"], split[f"0x{UNMAPPED:016x}"]) == ((0, 0), (20, 0), (0, 20))


@needs_counters
def test_trees_by_line_and_by_address(tmp_path):
    source, program, path = tmp_path / "calls.c", tmp_path / "calls", tmp_path / "perf.data"
    source.write_text(TWO_CALLS)
    execute("cc", "-g", "-O0", "-fno-omit-frame-pointer", source, "-o", program)
    run("record", "-g", "-e", "page-faults:u", "-c", "1", "-o", path, program)

    def calls(grain):
        words = ["--no-children", "--max-stack", "2", "-S", "touch", "-g", f"folded,count,{grain}"]
        lines = body(run("report", "-i", path, *words).stdout)[1:]
        return sorted((line.split()[-1], int(line.split()[0])) for line in lines)

    assert calls("function") == [("touch;main", 600)]
    assert calls("srcline") == [("calls.c:4", 300), ("calls.c:5", 300)]
    assert calls("address") == [("calls.c:4", 300), ("calls.c:5", 100), ("calls.c:5", 200)]


@pytest.fixture
def versions(tmp_path):
    paths = []
    for number, periods in enumerate([(10, 30), (30, 30), (5, 90)]):
        (tmp_path / str(number)).mkdir()
        made = Stacks(tmp_path / str(number)).add("work", periods[0])
        made.recording.comm(2, "helper")
        made.add("work", periods[1], pid=2, tid=2)
        paths.append(made.arguments()[1])
    return [*paths, *made.arguments()[2:]]


def test_diff_by_other_keys_names_each_files_column(versions):
    text = run("diff", "-s", "comm", "-c", "ratio", *versions).stdout
    assert cells(text) == [
        ["25.00%", "3.000000", "0.500000", "demo"],
        ["75.00%", "1.000000", "3.000000", "helper"],
    ]
    assert f"#  [2] {versions[2]}\n" in text and "Ratio/2" in text
    (row,) = run_json("diff", "--sort", "symbol", *versions)["events"][0]["rows"]
    assert (row["symbol"], row["period_0"], row["period_2"]) == ("work", 40, 95)
    assert "the keys are comm" in run("diff", "--sort", "pid", *versions, status=2).stderr


def test_as_perf_diff_drops_a_fixed_column_and_list_gives_kinds(versions, tmp_path):
    perf = tmp_path / "perf"
    perf.symlink_to(PMUKIT)
    text = execute(perf, "diff", "-S", "work", *versions).stdout
    assert cells(text) == [["100.00%", "+0.00%", "+0.00%", "[kernel.kallsyms]"]]
    line = ["context-switches", "OR", "cs", "[Software", "event]"]
    assert line in cells(execute(perf, "list", "sw").stdout)
