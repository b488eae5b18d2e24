"""Intel's perfmon tree, in the forms of its current files. The names and numbers are made up."""

import json

import pytest
from support import run, run_json, write_tree

SAPPHIRE_RAPIDS, BROADWELL_SERVER = "GenuineIntel-6-8F", "GenuineIntel-6-4F"
LUNAR_LAKE, DIAMOND_RAPIDS = "GenuineIntel-6-BD", "GenuineIntel-19-1"
NAMES = {
    SAPPHIRE_RAPIDS: "sapphirerapids",
    BROADWELL_SERVER: "broadwellx",
    LUNAR_LAKE: "lunarlake",
    DIAMOND_RAPIDS: "diamondrapids",
}
LINES = {"EventName": "DEMO.LINES", "EventCode": "0x24", "UMask": "0x01"}
REPLIES = {"EventName": "DEMO.REPLIES", "EventCode": "0x2A,0x2B", "UMask": "0x01"}
REPLIES |= {"MSRIndex": "0x1a6,0x1a7", "MSRValue": "0x10001"}
BOX = {"EventName": "UNC_C_DEMO", "Unit": "CBO", "EventCode": "0x35", "UMask": "0x03"}
AGENTS = {"EventName": "UNC_CHA_CLOCKTICKS", "Unit": "CHA", "EventCode": "0x01"}
EVENTS = [LINES, REPLIES, BOX, AGENTS]
LEVEL_1 = ["RETIRING", "BAD_SPECULATION", "FRONTEND_BOUND", "BACKEND_BOUND"]


def metric(formula, *events, name="Demo", constants=(), **members):
    def declare(names, aliases):
        return [{"Name": name, "Alias": alias} for name, alias in zip(names, aliases)]

    declared = {
        "Events": declare(events, "abcdef"),
        "Constants": declare(constants, "xyz"),
    }
    return {"MetricName": name, "Level": 1, "Formula": formula, **declared, **members}


def import_tree(folder, cpu=SAPPHIRE_RAPIDS, events=EVENTS, metrics=(), latencies=None):
    files = {"core": {"Events": events}, "metrics": {"Metrics": list(metrics)}}
    if latencies:
        files["retire latency"] = {"Data": latencies}
    paths = {kind: f"CPU/{NAMES[cpu]}_{kind.replace(' ', '_')}.json" for kind in files}
    mapfile = "".join(f"{cpu},V1,/{path},{kind},,,\n" for kind, path in paths.items())
    texts = {paths[kind]: json.dumps(content) for kind, content in files.items()}
    return run_json("catalog", "import", write_tree(folder, {"mapfile.csv": mapfile, **texts}))


def evaluate(counts, *options, name="Demo"):
    rows = "".join(f"{value};;{event};1000;100.00;;\n" for event, value in counts.items())
    words = ["--cpu", "sapphirerapids", "-M", name, *options, "-"]
    (result,) = run_json("metrics", *words, input=rows)["metrics"]
    return result


def planned(cpu, *options):
    plan = run_json("plan", "--cpu", cpu, *options)
    return [member["event"] for group in plan["groups"] for member in group["events"]]


def test_topdown_metrics_use_the_drivers_events(tmp_path):
    shares = [f"PERF_METRICS.{name}" for name in LEVEL_1]
    formula = "100 * ( a / ( a + b + c + d ) ) + 0 * e"
    import_tree(tmp_path, metrics=[metric(formula, *shares, "TOPDOWN.SLOTS:perf_metrics")])
    names = ["retiring", "bad-spec", "fe-bound", "be-bound"]
    counts = {f"topdown-{name}": value for name, value in zip(names, [40, 10, 20, 30])}
    assert evaluate({**counts, "slots": 100})["value"] == 40


def test_a_share_of_the_slots_is_planned_behind_them(tmp_path):
    formula = metric("a / b", "PERF_METRICS.MEMORY_BOUND", "PERF_METRICS.BACKEND_BOUND")
    import_tree(tmp_path, metrics=[formula])
    leader, *members = planned("sapphirerapids", "-M", "Demo")
    assert "slots" in leader and sorted(members) == [
        "topdown-be-bound",
        "topdown-mem-bound",
    ]


def test_levels_and_parents_become_groups(tmp_path):
    child = metric("a", "DEMO.LINES", name="Child", Level=2, ParentCategory="Root")
    others = [metric("a", "DEMO.LINES", name=name) for name in ("Root", "Info")]
    import_tree(tmp_path, DIAMOND_RAPIDS, metrics=[child, *others])
    listed = run_json("list", "--cpu", "diamondrapids", "--metrics")
    groups = {row["name"]: row["groups"] for row in listed}
    assert groups["Root"] == ["PerfmonL1"] and groups["Info"] == []
    assert groups["Child"] == ["PerfmonL2", "Root_group"]


def test_a_constant_needs_no_declaration(tmp_path):
    import_tree(tmp_path, metrics=[metric("a * 64 / DURATIONTIMEINSECONDS", "DEMO.LINES")])
    assert evaluate({"DEMO.LINES": 10}, "--set", "duration_time=4")["value"] == 160


GUARDED = "min( a * b , a * 7 ) if ( b > = 0 ) else ( a * 7 )"


@pytest.mark.parametrize(
    "formula, mean, expected",
    [(GUARDED, None, 70), (GUARDED, 2.5, 25), (GUARDED, 0, 0), ("a * b", 9, 90)],
)
def test_a_retirement_latency_is_typical_or_falls_back(tmp_path, formula, mean, expected):
    latencies = None if mean is None else {"DEMO.LINES": {"MIN": 0, "MEAN": mean}}
    demo = metric(formula, "DEMO.LINES", "DEMO.LINES:retire_latency")
    import_tree(tmp_path, metrics=[demo], latencies=latencies)
    assert evaluate({"DEMO.LINES": 10})["value"] == expected


def test_a_retirement_latency_is_never_made_up(tmp_path):
    import_tree(tmp_path, metrics=[metric("a * b", "DEMO.LINES", "DEMO.LINES:retire_latency")])
    result = evaluate({"DEMO.LINES": 10})
    assert result["value"] is None and "DEMO.LINES:R" in result["reason"]


@pytest.mark.parametrize("count, expected", [(4, 10), (5, 11), (6, 1)])
def test_comparisons_that_include_their_bound(tmp_path, count, expected):
    import_tree(tmp_path, metrics=[metric("( a >= 5 ) + 10 * ( a < = 5 )", "DEMO.LINES")])
    assert evaluate({"DEMO.LINES": count})["value"] == expected


def test_power_comes_out_in_watts(tmp_path):
    events = ["FREERUN_PKG_ENERGY_STATUS", "FREERUN_DRAM_ENERGY_STATUS"]
    formula = "( a * ( 61 ) + 15.6 * b ) / ( ( x / 1000 ) * ( 1000000 ) )"
    import_tree(
        tmp_path,
        metrics=[metric(formula, *events, constants=["DURATIONTIMEINMILLISECONDS"])],
    )
    rows = "200.00;Joules;power/energy-pkg/;1;100.00\n40.00;Joules;power/energy-ram/;1;100.00\n"
    words = ["--cpu", "sapphirerapids", "-M", "Demo", "--set", "duration_time=2", "-"]
    (result,) = run_json("metrics", *words, input=rows)["metrics"]
    assert result["value"] == pytest.approx(120)


@pytest.mark.parametrize(
    "cpu, declared, config, config1",
    [
        (SAPPHIRE_RAPIDS, "DEMO.LINES:u0x60:c2:e1:i1", 0x2846024, 0),
        (SAPPHIRE_RAPIDS, "DEMO.REPLIES:ocr_msr_val=0x103b800002", 0x12A, 0x103B800002),
        (LUNAR_LAKE, "DEMO.LINES:c8:eq1", 0x1008000124, 0),
        (BROADWELL_SERVER, "UNC_C_DEMO:opc=0x182:c1", 0x1000335, 0x182 << 52),
        (BROADWELL_SERVER, "UNC_C_DEMO:filter1=0x40433", 0x335, 0x40433 << 32),
    ],
)
def test_an_events_options_reach_its_code(tmp_path, cpu, declared, config, config1):
    import_tree(tmp_path, cpu, metrics=[metric("a", declared)])
    event = planned(NAMES[cpu], "-M", "Demo")[0]
    encoded = run_json("encode", "--cpu", NAMES[cpu], event)[0]
    assert (int(encoded["config"], 16), int(encoded["config1"], 16)) == (
        config,
        config1,
    )


@pytest.mark.parametrize(
    "demo, expected",
    [
        (
            metric("x", constants=["CHAS_PER_SOCKET"]),
            "source_count(UNC_CHA_CLOCKTICKS)",
        ),
        (metric("a[0]", "UNC_C_DEMO"), "(UNC_C_DEMO / source_count(UNC_C_DEMO))"),
        (
            metric("a", "UNC_C_DEMO:one_unit"),
            "((UNC_C_DEMO / source_count(UNC_C_DEMO)) / #num_packages)",
        ),
    ],
)
def test_units_are_counted_by_their_sources(tmp_path, demo, expected):
    import_tree(tmp_path, metrics=[demo])
    listed = run_json("list", "--cpu", "sapphirerapids", "--metrics", "Demo")
    assert [row["formula"] for row in listed if row["name"] == "Demo"] == [expected]


@pytest.mark.parametrize(
    "demo",
    [
        metric("a", "DEMO.LINES:percore"),
        metric("a", "DEMO.LINES:opc=0x1"),
        metric("a[0]", "DEMO.LINES"),
        metric("a >= 1 + 1", "DEMO.LINES"),
        metric("a / UNHEARD_OF", "DEMO.LINES"),
    ],
)
def test_what_has_no_equivalent_is_left_out_with_a_note(tmp_path, demo):
    result = import_tree(tmp_path, metrics=[demo])
    assert result["metrics"] == 0 and [note["name"] for note in result["notes"]] == ["Demo"]


def test_the_newest_cpus_events(tmp_path):
    keys = {"UMaskExt": "0x01", "Offmodule": "0", "ProgrammingRestriction": "None"}
    module = {
        **REPLIES,
        "UMask": "0x01,0x02,0x04,0x08",
        "MSRIndex": "0x3E0,0x3E1,0x3E2,0x3E3",
    }
    result = import_tree(tmp_path, DIAMOND_RAPIDS, [LINES | keys, module, BOX])
    assert result["faults"] == result["notes"] == []
    wide, reply = run_json("encode", "--cpu", "diamondrapids", "DEMO.LINES", "DEMO.REPLIES")
    assert (wide["config"], reply["config1"]) == ("0x10000000124", "0x10001")
    assert run_json("list", "--cpu", "diamondrapids", "UNC_C_DEMO")[0]["pmu"] == "uncore_cbo"


def test_the_power_units_selector_has_its_drivers_name(tmp_path):
    event = {
        "EventName": "UNC_P_DEMO",
        "Unit": "PCU",
        "EventCode": "0x80",
        "UMask": "0xC0",
    }
    import_tree(tmp_path, BROADWELL_SERVER, [event])
    assert run_json("encode", "--cpu", "broadwellx", "UNC_P_DEMO")[0]["config"] == "0xc080"


@pytest.mark.parametrize("fault", [{"UMaskExt": "0x01"}, {"UMask": "tbd"}])
def test_a_faulty_entry_is_left_out_and_the_rest_imported(tmp_path, fault):
    result = import_tree(tmp_path, events=[LINES | fault, REPLIES])
    (finding,) = result["faults"]
    assert (finding["name"], finding["severity"], result["events"]) == (
        "DEMO.LINES",
        "warning",
        1,
    )
    run("encode", "--cpu", "sapphirerapids", "DEMO.REPLIES")
    run("encode", "--cpu", "sapphirerapids", "DEMO.LINES", status=2)
