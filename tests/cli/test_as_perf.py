"""perf's options, and what changes under perf's name."""

import os
import re

import pytest
from perfdata_builder import BASIC, CALLCHAIN, CONTEXT_USER, Event, Packer, Recording
from report_stacks import Stacks, body
from support import PMUKIT, execute, program, run, run_json, strict_json
from test_c2c_report import FAR_HITM, STORE, fight, recording, verdicts
from test_stat_metrics import with_ipc
from tracepoint_builder import ID, WHO_AT, knock

PERF_COUNT_KEYS = (
    "counter-value unit event event-runtime pcnt-running metric-value metric-unit".split()
)


@pytest.fixture
def perf(tmp_path):
    (tmp_path / "perf").symlink_to(PMUKIT)
    return lambda *words, **options: execute(tmp_path / "perf", *words, cwd=tmp_path, **options)


def cells(text):
    return [line.split() for line in body(text)]


def test_the_name_survives_the_hand_over(perf):
    assert re.match(r"perf version 6\.12\.0 \(pmukit ", perf("--version").stdout)
    assert run("--version").stdout.startswith("pmukit ")


@pytest.mark.parametrize(
    "words, theirs, ours",
    [
        ("nothing", 1, 2),
        ("report --nothing", 129, 2),
        ("report -i /nothing", 255, 2),
        ("stat -n /nothing", 255, 127),
        ("stat -n --timeout 10 sleep 100", 0, 143),
        ("stat -n false", 1, 1),
        ("--no-pager --buildid-dir /nothing stat -n true", 0, 0),
        ("--no-pager mem record --dry-run --cpu=0 --nothing", 129, 125),
    ],
)
def test_exit_statuses(perf, words, theirs, ours):
    perf(*words.split(), status=theirs)
    run(*words.split(), status=ours)


@pytest.mark.parametrize(
    "words, advice",
    [
        ("trace", "strace"),
        ("probe", "tracefs"),
        ("lock", "--off-cpu"),
        ("script -s count.py", "script --json"),
        ("script -d", "--stats"),
        ("report --no-hierarchy", "leave out"),
        ("report --mmaps", "--show-mmap-events"),
        ("stat --for-each-cgroup a true", "-G"),
    ],
)
def test_refusals_say_what_to_use(perf, words, advice):
    result = perf(*words.split(), status=None)
    assert result.returncode and "is not supported" in result.stderr and advice in result.stderr


def test_mem_takes_options_before_its_command_and_after_the_dashes(perf):
    words = "mem -t load record --dry-run --method timer -U --json -- -c 123456 -d -W".split()
    (event,) = strict_json(perf(*words).stdout)["events"]
    assert (event["sample_period"], event["exclude_kernel"]) == (123456, True)


def test_c2c_takes_perfs_values_under_either_name(tmp_path):
    data = fight(fight(recording(), [0, 8], rounds=30), [64, 72], sources=(FAR_HITM, STORE))
    path = data.write(tmp_path / "perf.data")

    def report(*options):
        return strict_json(run("c2c", "report", "-i", path, "--json", *options).stdout)

    def lines(*options):
        return [line[0] for line in verdicts(report(*options))]

    assert lines("-d", "tot") == lines("-c", "pid,iaddr") == [0, 64]
    assert (lines("-d", "lcl"), lines("-d", "rmt")) == ([0], [64])
    assert lines("-d", "libother.so") == lines("--dsos", "lcl") == lines("-c", "pid,other") == []
    assert "tot, lcl or rmt" in run("c2c", "report", "-d", "peer", status=2).stderr
    (totals,) = report("--stats")["totals"]
    assert (totals["samples"], totals["hitm"], totals["contended_lines"]) == (200, 100, 2)
    assert lines("-NN", "--show-all") == [0, 64]


def test_c2c_stats_are_perfs(tmp_path):
    data = fight(fight(recording(), [0, 8], rounds=30), [64, 72], sources=(FAR_HITM, STORE))
    words = ["c2c", "report", "--stats", "-i", data.write(tmp_path / "perf.data")]
    ours = dict(re.findall(r"^  (\w.*?) *: +(\d+)$", run(*words).stdout, re.M))
    kinds = ["Load Operations", "Load Local HITM", "Load Remote HITM", "Store Operations"]
    assert [ours[kind] for kind in kinds] == ["100", "60", "40", "100"]
    assert (ours["Load LLC Misses"], ours["Total Shared Cache Lines"]) == ("40", "2")


@pytest.fixture
def versions(tmp_path):
    paths = []
    for number, periods in enumerate([(60, 40, 0), (30, 160, 10), (60, 10, 30)]):
        (tmp_path / str(number)).mkdir()
        stacks = Stacks(tmp_path / str(number))
        for name, period in zip("abc", periods):
            stacks.address(name)
            if period:
                stacks.add(name, period)
        _, path, *symbols = stacks.arguments()
        paths.append(path)
    return [*symbols, *paths]


@pytest.mark.parametrize(
    "options, rows",
    [
        ("", ["60.00% -45.00% +0.00% a", "40.00% +40.00% -30.00% b", "0.00% +5.00% +30.00% c"]),
        ("-c delta -b", ["40.00% +40.00% -30.00% b", "60.00% -45.00% +0.00% a"]),
        (
            "-c ratio -o 2",
            ["60.00% 0.500000 1.000000 a", "40.00% 4.000000 0.250000 b", "0.00% - - c"],
        ),
        ("-c wdiff:2,1 -b -p", ["40.00% 40 80 160 -70 10 b", "60.00% 60 -90 30 -60 60 a"]),
    ],
)
def test_diff_computes_as_perf(versions, options, rows):
    found = cells(run("diff", *options.split(), *versions).stdout)
    assert [" ".join([*row[:-3], row[-1]]) for row in found] == rows


def test_diffs_letters_follow_the_name(versions, perf):
    (event,) = run_json("diff", "-c", "ratio", *versions[:-1])["events"]
    assert [row["ratio_1"] for row in event["rows"]] == [4, 0.5, None]
    (event,) = run_json("diff", "-c", "demo", *versions[:-1])["events"]
    assert event["change"] == 100
    assert len(cells(perf("diff", "-C", "demo", *versions[:-1]).stdout)) == 3
    for options, baseline in ("", "60.00%"), ("--percentage relative", "100.00%"):
        assert cells(perf("diff", "-S", "a", *options.split(), *versions).stdout)[0][0] == baseline


@pytest.fixture
def stacks(tmp_path):
    stacks = Stacks(tmp_path)
    stacks.recording.comm(2, "w")
    stacks.add("main;parse", 30, pid=1, tid=1, time=5_000_000_000)
    stacks.add("main;print", 30, pid=1, tid=1, time=5_500_000_000)
    return stacks.add("main;parse", 40, pid=2, tid=2, time=7_000_000_000)


def test_report_fields(stacks, perf):
    def rows(*options):
        return [" ".join(row) for row in cells(stacks.run("-g", "none", *options).stdout)]

    assert rows("-F", "sym,period,sample") == ["[k] parse 70 2", "[k] print 30 1"]
    assert rows("-F", "overhead_children,sym")[0] == "100.00% [k] main"
    assert rows("-F", "+period", "-s", "comm") == ["60.00% 60.00% 60 demo", "40.00% 40.00% 40 w"]
    assert rows("-F", "overhead,sym", "--symbol-filter", "rin") == ["30.00% [k] print"]
    by_pid = perf("report", *stacks.arguments(), "--no-children", "-g", "none", "-s", "pid")
    assert cells(by_pid.stdout) == [["60.00%", "1", "demo"], ["40.00%", "2", "w"]]


def test_report_hierarchy_limits_sums_and_not_their_parts(stacks):
    def rows(*options):
        return [
            line.strip() for line in stacks.lines("-H", "-g", "none", "-s", "comm,sym", *options)
        ]

    assert rows() == [
        "60.00%  demo",
        "30.00%     [k] parse",
        "30.00%     [k] print",
        "40.00%  w",
        "40.00%     [k] parse",
    ]
    assert rows("--percent-limit", "50") == ["60.00%  demo"]
    assert rows("-g", "folded")[:3] == ["60.00%  demo", "30.00%     [k] parse", "30.00% parse;main"]


def test_report_fields_order_the_rows(stacks, perf):
    stacks.add("main;zip", 90, pid=1, tid=1, time=8_000_000_000)

    def names(command, options):
        words = [*stacks.arguments(), "--no-children", "-g", "none", *options.split()]
        return " ".join(re.findall(r"\[k\] (\w+)", command("report", *words).stdout))

    assert names(run, "-F overhead,sym") == names(run, "-s sym,overhead") == "zip parse print"
    assert names(run, "-F sym,overhead") == names(perf, "-s sym,overhead") == "parse print zip"
    assert names(run, "-F sample,period,sym") == "parse zip print"
    assert names(run, "-F overhead,sym -s comm") == "zip parse print parse"
    assert names(perf, "-s +cpu zi") == "zip"


def test_perf_drops_the_column_that_a_filter_fixes(stacks, perf):
    words = ["report", *stacks.arguments(), "--no-children", "-g", "none", "-c", "w", "-s"]
    assert cells(perf(*words, "comm,sym").stdout) == [["40.00%", "[k]", "parse"]]
    assert cells(perf(*words, "comm").stdout) == [["40.00%", "w"]]
    assert cells(run(*words, "comm,sym").stdout) == [["40.00%", "w", "[k]", "parse"]]


def test_perfs_frames_have_addresses_and_ours_offsets(tmp_path, perf):
    recording = Recording(Event(sample_type=BASIC | CALLCHAIN))
    for pid, base in (1, 0x7F0000000000), (2, 0x5000):
        recording.mmap2(pid, base, 0x1000, "/nowhere", 0x100000)
        recording.sample(base + 8, pid=pid, callchain=[CONTEXT_USER, base + 8])
    words = ["script", "-F", "ip", "-i", recording.write(tmp_path / "perf.data")]
    assert perf(*words).stdout.split() == ["7f0000000008", "5008"]
    assert run(*words).stdout.split() == ["100008", "100008"]


def test_report_groups(tmp_path, perf):
    events = [Event(name, 1, config, BASIC | CALLCHAIN) for config, name in enumerate("xyz")]
    stacks = Stacks(tmp_path, *events)
    for event, name, period in ((0, "a", 3), (0, "b", 1), (1, "b", 1), (1, "a;c", 4), (2, "c", 1)):
        stacks.add(name, period, event=events[event])

    def rows(command, options):
        text = command("report", *stacks.arguments(), "-s", "sym", *options.split()).stdout
        return [" ".join(row).replace(".00%", "").replace("[k] ", "") for row in cells(text)]

    flat = "--no-children -g none"
    assert rows(run, f"--group {flat}") == ["75 0 0 a", "25 20 0 b", "0 80 100 c"]
    stacks.recording.groups = [(0, 2)]
    assert rows(run, f"--group {flat}") == ["75 0 a", "25 20 b", "0 80 c", "100 c"]
    assert rows(perf, flat) == rows(run, f"--group {flat}")
    assert rows(perf, f"--no-group {flat}") == rows(run, flat) and len(rows(run, flat)) == 5
    assert rows(perf, f"--group-sort-idx 1 --percent-limit 10 {flat}")[:2] == ["0 80 c", "25 20 b"]
    assert rows(perf, "-g folded")[:2] == ["75 80 75 0 a", "75 a"]
    assert "events 'anon group { x, y }'" in perf("report", *stacks.arguments()).stdout


def test_tracepoints_fields_are_sort_keys(tmp_path, perf):
    recording = knock('"n=%d mask=%s", REC->count, __print_flags(REC->mask, "|", {1, "A"})')
    pack = Packer(False)
    for count in 10, 9, 10:
        raw = pack("H2xiIIQ", ID, count, 4 << 16 | WHO_AT, 1, 0) + bytes(20) + b"a b\0"
        recording.sample(raw=raw)
    recording.write(tmp_path / "perf.data")

    def rows(keys, *options):
        (event,) = run_json("report", "-s", keys, *options, cwd=tmp_path)["events"]
        return [list(row.values()) for row in event["rows"]]

    assert rows("who,mask") == [[3, 3, "a b", "A"], [1, 1, "m\ne", "A|0x14"]]
    assert rows("knock.mask/raw") == rows("%1.mask", "--raw-trace") == [[3, 3, "1"], [1, 1, "21"]]
    assert "trace.who" in run_json("report", "-s", "who", cwd=tmp_path)["events"][0]["rows"][0]
    assert rows("trace")[0] == [2, 2, "n=10 mask=A"]
    assert rows("trace_fields") == rows("door:knock.*") == rows("count,who,mask,where,bytes,pair")
    assert cells(perf("report").stdout)[0] == ["50.00%", "n=10", "mask=A"]
    assert cells(perf("report", "-F", "count,sample").stdout)[1:] == [["9", "1"], ["10", "2"]]
    for keys, message in ("nothing", "trace_fields shows"), ("bell.who", "no recorded event"):
        assert message in run("report", "-s", keys, cwd=tmp_path, status=2).stderr


def test_the_name_chooses_between_a_pipe_and_perf_data(stacks, perf, tmp_path):
    stacks.recording.write(tmp_path / "perf.data")
    knock('""').write(tmp_path / "piped", pipe=True)

    piped = execute("sh", "-c", "cat piped | ./perf script -F event", cwd=tmp_path)
    assert piped.stdout.split(":")[0].strip() == "door"
    reader, writer = os.pipe()
    unused = run("script", cwd=tmp_path, stdin=reader)
    assert "cycles" in unused.stdout and "-i -" not in unused.stderr
    os.write(writer, (tmp_path / "piped").read_bytes())
    ignored = run("script", cwd=tmp_path, stdin=reader)
    assert ignored.stdout == unused.stdout and "add -i -" in ignored.stderr
    os.close(reader), os.close(writer)


def test_a_command_with_no_page_says_so(stacks, tmp_path):
    assert "no page" in run("script", *stacks.arguments(), "-o", tmp_path / "a.html").stderr


def test_script_times_and_widths(stacks, perf):
    def times(option):
        return run("script", *stacks.arguments(), "-F", "time", option).stdout.split()

    assert times("--reltime") == ["0.000000:", "0.500000:", "2.000000:"]
    assert times("--deltatime") == ["0.000000:", "0.500000:", "1.500000:"]
    assert perf("script", *stacks.arguments(), "-F", "tid").stdout.startswith("      1 \n")
    stacks.recording.comm(54321, "w")
    stacks.add("main", pid=54321, tid=54321, time=8_000_000_000)
    assert "\nw  54321 " in run("script", *stacks.arguments()).stdout


def test_list(perf, tmp_path):
    assert "task-clock" in run("list", "--raw-dump", "sw").stdout.split()
    assert "ipc" in run("list", "--cpu", "broadwell", "--raw-dump", "metrics").stdout.split()
    assert "  task-clock\n" in run("list", "--no-desc", "sw").stdout
    perf("list", "-j", "-o", "events", "sw", "context-switches")
    (entry,) = strict_json((tmp_path / "events").read_text())
    assert (entry["EventName"], entry["EventAlias"]) == ("context-switches", "cs")


def test_stat_json_has_only_perfs_keys(perf):
    row = strict_json(perf("stat", "-j", "-e", "task-clock", "true").stderr)
    assert list(row) == PERF_COUNT_KEYS and re.fullmatch(r"\d+\.\d{6}", row["metric-value"])


def test_stat_summary_adds_up_the_intervals():
    words = "-x, -I 10 --summary -e page-faults".split()
    text = run("stat", *words, program("touch_pages"), "20000").stderr
    *intervals, total = [line.split(",") for line in text.splitlines()]
    counts = [int(row[1]) for row in intervals if row[1].isdigit()]
    assert total[0] == "summary" and int(total[1]) == sum(counts) >= 20000
    assert "summary" not in run("stat", *words, "--no-csv-summary", "true").stderr


def test_stat_hooks_and_table(tmp_path):
    words = ["-n", "-r", "3", "--table", "--pre", "printf '<'", "--post", "printf '>'"]
    result = run("stat", *words, "printf", "x")
    assert result.stdout == "<x>" * 3
    times = [float(time) for time in re.findall(r"([\d.]+) \([-+]", result.stderr)]
    mean = float(re.search(r"([\d.]+) \+- ", result.stderr)[1])
    assert len(times) == 3 and sum(times) / 3 == pytest.approx(mean, abs=1e-8)
    failed = run("stat", "--pre", "exit 3", "printf", "x", status=125)
    assert "status 3" in failed.stderr and not failed.stdout
    assert not run("stat", "--quiet", "true").stderr
    assert "no metric" in run("stat", "--metric-only", "-e", "faults", "true").stderr


def test_stat_metric_only(tmp_path):
    def printed(*options):
        return with_ipc(tmp_path).run("stat", "--metric-only", *options, "true").stderr

    assert printed("-x,", "-M", "ipc,cpi") == "ipc,cpi,\n1.50,0.67,\n"
    assert strict_json(printed("-j", "-e", "cycles,instructions")) == {"insn per cycle": "1.50"}
    assert printed("-x,", "-aA", "-M", "ipc").startswith("cpu,ipc,\nCPU0,1.50,\nCPU1,1.50,\n")


def test_tasks_win_over_cpus_and_a_pipe_takes_the_counts(perf):
    words = ["-e", "task-clock", "-a", "-p", os.getpid(), "true"]
    assert "process id" in perf("stat", *words).stderr
    assert "not both" in run("stat", *words, status=125).stderr
    counts = perf("stat", "record", "-e", "task-clock", "true", text=False).stdout
    assert b"stats for 'pipe'" in perf("stat", "report", input=counts, text=False).stderr


def test_help_has_the_common_options_first_and_perfs_rarer_ones_apart():
    _, _, options, rarer, _ = run("report", "--help").stdout.split("\n\n")
    assert "--input" in options.splitlines()[1]
    assert "--parent" in rarer and "--parent" not in options and "--mmaps" not in rarer
