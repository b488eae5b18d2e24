import pytest
from perfdata_builder import BASIC, CALLCHAIN, Event, Recording
from report_stacks import Stacks
from support import execute, run, run_json, tool


@pytest.fixture
def recordings(tmp_path):
    """`steady` is unchanged in events though its share falls; `grows` triples; `gone` goes."""
    (tmp_path / "before").mkdir()
    (tmp_path / "after").mkdir()
    before, after = Stacks(tmp_path / "before"), Stacks(tmp_path / "after")
    counts = {"steady": (100, 100), "grows": (98, 299), "gone": (2, 0), "=new": (0, 1)}
    for name, samples in counts.items():
        for stacks, count in zip((before, after), samples):
            stacks.address(name)
            for _ in range(count):
                stacks.add(name, 10)
    return [before.arguments()[1], *after.arguments()[1:]]


def test_changes_in_events_and_in_shares(recordings):
    (event,) = run_json("diff", *recordings)["events"]
    assert (event["period_before"], event["period_after"], event["change"]) == (2000, 4000, 2000)
    keys = ["symbol", "change", "percent_before", "percent_after"]
    assert [[row[key] for key in keys] for row in event["rows"]] == [
        ["grows", 2010, 49, 74.75],
        ["gone", -20, 1, 0],
        ["=new", 10, 0, 0.25],
        ["steady", 0, 50, 25],
    ]


def test_the_table_marks_what_may_be_chance(recordings):
    lines = {
        line.split()[-1]: line for line in run("diff", *recordings).stdout.splitlines() if line
    }
    assert "~" not in lines["grows"] and "+205.1%" in lines["grows"]
    assert "~ -20" in lines["gone"]


def test_nothing_on_either_side_is_not_new(recordings):
    assert " new " in run("diff", *recordings).stdout
    assert " new " not in run("diff", "--symbols", "absent", *recordings).stdout


def test_names_stay_text_in_csv(recordings):
    assert ",'=new,0,10,10," in run("diff", "--format", "csv", *recordings).stdout


def test_two_empty_recordings_are_called_so(tmp_path):
    path = Recording().write(tmp_path / "empty")
    assert "has any samples" in run("diff", path, path, status=2).stderr


def test_different_events_are_never_compared(tmp_path):
    paths = []
    for name in ("cycles:u", "cycles"):
        recording = Recording(Event(name=name, sample_type=BASIC | CALLCHAIN))
        recording.sample(0x1000)
        paths.append(recording.write(tmp_path / name))
    assert "no sampled event in common" in run("diff", *paths, status=2).stderr


def test_two_builds_pair_up_under_different_names(tmp_path):
    source = tmp_path / "touch.c"
    source.write_text(
        "static volatile char pages[PAGES][65536];\n"
        "int main(void) { for (int i = 0; i < PAGES; i++) pages[i][0] = 1; }\n"
    )
    for name, pages in (("old", 10), ("new", 25)):
        execute(tool("cc"), f"-DPAGES={pages}", source, "-o", tmp_path / name)
        run("record", "-e", "page-faults:u", "-c", 1, f"./{name}", cwd=tmp_path)
    (event,) = run_json("diff", "--symbols", "main", cwd=tmp_path)["events"]
    assert [(row["dso"], row["change"]) for row in event["rows"]] == [("new", 15)]


def test_two_formats_contradict():
    assert "disagree" in run("diff", "--json", "--format", "csv", status=2).stderr
