"""What --format html writes. tests/integration/test_page*.py open it in a browser."""

import base64
import hashlib
import re

import pytest

from binaries import addresses, build, map_code
from page_samples import HOSTILE, PROFILE, false_sharing
from perfdata_builder import Event, Recording
from report_stacks import Stacks
from support import run, strict_json


def data_of(page):
    return re.search(r'id="data">(.*)</script>\n</body>\n</html>\n\Z', page, re.DOTALL)[1]


def first_event(stacks):
    return strict_json(data_of(stacks.run("--format", "html").stdout))["events"][0]


def paths(tree):
    """Maps each node's path to its period and its own period."""
    found, path, nodes = {}, [], tree["nodes"]
    for at in range(0, len(nodes), 4):
        depth, frame, period, own = nodes[at : at + 4]
        path = [*path[: depth - 1], tree["frames"][frame][0]]
        found[";".join(path)] = (period, own)
    return found


def test_stacks_are_merged_from_both_ends(tmp_path):
    event = first_event(Stacks(tmp_path).add_all(PROFILE))
    assert list(paths(event["callers"]).items()) == [
        ("demo", (100, 0)),
        ("demo;idle", (5, 5)),
        ("demo;main", (95, 0)),
        ("demo;main;draw", (45, 15)),
        ("demo;main;draw;read", (30, 30)),
        ("demo;main;parse", (50, 0)),
        ("demo;main;parse;read", (50, 50)),
    ]
    inverted = paths(event["inverted"])
    assert (inverted["read"], inverted["read;draw;main;demo"]) == ((80, 0), (30, 30))


def test_tiny_frames_are_pruned_but_still_counted(tmp_path):
    event = first_event(Stacks(tmp_path).add_all({"main;hot": 999_999, "main;cold": 1}))
    found = paths(event["callers"])
    assert "demo;main;cold" not in found
    assert found["demo;main"] == (1_000_000, 0)
    assert paths(event["inverted"])["hot"] == (999_999, 0)


def test_a_huge_tree_is_pruned_harder(tmp_path):
    stacks = Stacks(tmp_path).add("hot", 18_900)
    for number in range(1100):
        stacks.add(f"f{number}" + ";deep" * 99)
    tree = first_event(stacks)["callers"]
    assert tree["least_period"] == 4
    assert paths(tree) == {"demo": (20_000, 0), "demo;hot": (18_900, 18_900)}


def test_long_tables_are_cut_and_say_so(tmp_path):
    table = first_event(Stacks(tmp_path).add_all({f"f{n}": n for n in range(1, 5011)}))["table"]
    assert (table["row_count"], len(table["rows"])) == (5010, 5000)
    assert table["rows"][0]["period"] == 5010


def test_source_lines_and_a_graph_without_stacks(tmp_path):
    library = tmp_path / "demo.so"
    build(library, '#line 7 "demo.c"\nvoid work(void) {}', "-g", "-shared")
    recording = Recording(Event())
    map_code(recording, library, base=0x10000000)
    recording.sample(0x10000000 + addresses(library)["work"])
    page = run("report", recording.write(tmp_path / "perf.data"), "--format", "html").stdout
    (event,) = strict_json(data_of(page))["events"]
    assert [row["keys"] for row in event["lines"]["rows"]] == [["demo.c:7", "work", "demo.so"]]
    assert paths(event["inverted"])["work"] == (1, 0)


def test_names_cannot_become_markup(tmp_path):
    # Long enough for some characters to straddle two writes.
    names = [HOSTILE, "x" + "\u2028" * 300]
    names += [f"{number}{names[1]}" for number in range(40)]
    stacks = Stacks(tmp_path).add_all(dict.fromkeys(names, 1))
    text = data_of(stacks.run("--format", "html").stdout)
    assert not re.search("[<>&\u2028\u2029]", text)
    assert {f"demo;{name}" for name in names} < set(
        paths(strict_json(text)["events"][0]["callers"])
    )


@pytest.mark.parametrize("command", [["report"], ["mem", "report"], ["c2c", "report"]])
def test_the_policy_allows_only_what_the_page_holds(tmp_path, command):
    page = run(*command, "-i", false_sharing(tmp_path), "--format", "html").stdout
    assert "default-src 'none'" in page
    assert str(tmp_path) not in page
    assert strict_json(data_of(page))["recording"] == "sharing.data"
    for tag in ("style", "script"):
        text = re.search(f"<{tag}[^>]*>(.*?)</{tag}>", page, re.DOTALL)[1]
        digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
        assert f"{tag}-src 'sha256-{digest}'" in page


@pytest.mark.parametrize("command", ["report", "mem report", "c2c report", "diff"])
def test_a_page_names_its_filters(tmp_path, command):
    path = false_sharing(tmp_path)
    inputs = [path, path] if command == "diff" else ["-i", path]
    page = run(*command.split(), *inputs, "--tid", "10,11", "--cpu", "0", "--format", "html").stdout
    causes = [notice["cause"] for notice in strict_json(data_of(page))["notices"]]
    assert causes.count("the page has only the samples that pass --tid 10,11 --cpu 0") == 1


def test_stat_writes_a_heading_and_its_json_rows(tmp_path):
    options = ["-I", 20, "-e", "duration_time", "--format", "html", "-o", tmp_path / "rank%r.html"]
    run("stat", *options, "sleep", 0.1, env={"OMPI_COMM_WORLD_RANK": "3"})
    heading, *rows = map(strict_json, data_of((tmp_path / "rank3.html").read_text()).splitlines())
    assert heading == {"subject": "sleep", "command": "sleep 0.1", "interval_ms": 20}
    assert {row["event"] for row in rows} == {"duration_time"}


@pytest.mark.parametrize(
    "options, message",
    [
        ("-o page", "add -I"),
        ("-I 10", "add -o"),
        ("-I 10 -o page --append", "of one run"),
        ("-I 10 -o page -r 2", "of one run"),
        ("-I 10 -o page -j", "-j and --format html disagree"),
        ("-I 10 -o page -x,", "-x and --format html disagree"),
    ],
)
def test_stat_refuses_what_cannot_be_a_page(tmp_path, options, message):
    result = run("stat", "--format", "html", *options.split(), "true", cwd=tmp_path, status=None)
    assert result.returncode and message in result.stderr
    assert not (tmp_path / "page").exists()


def test_stat_names_its_other_formats():
    def output(name):
        return run("stat", "-e", "duration_time", "--format", name, "true").stderr

    assert strict_json(output("json"))["event"] == "duration_time"
    assert output("csv").split(",")[2] == "duration_time"
