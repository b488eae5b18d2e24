"""The regions that pmukit stat prints are not counts of the run."""

import json

import pytest
from support import run

TEXT = """
 Performance counter stats for './job':

               500      page-faults

       2.000000000 seconds time elapsed

 Regions of process 7:

   region work, 1 call
     page-faults                       40
     level-2                           40 misses  (scaled, coverage 50.00%)
     level-3              <not supported> misses

"""
CSV = """500,,page-faults,1000,100.00,,
region,7,work,1,event,page-faults,40,,100.00,measured
region,7,work,1,event,cycles,,,0.00,unavailable
region,7,,1,event,task-clock,1.50,msec,100.00,measured
"""
JSON = """{"counter-value" : "500", "unit" : "", "event" : "page-faults", "pcnt-running" : 100.00}
{"region":"counter-value","pid":7,"calls":1,"event":"page-faults","value":40,"unit":""}
{"region":null,"reason":"the regions of process 8 are not shown"}
"""
FORMS = {"text": TEXT, "csv": CSV, "semicolons": CSV.replace(",", ";"), "json": JSON}


@pytest.mark.parametrize("form", FORMS)
def test_regions_are_skipped_without_a_notice(tmp_path, form):
    path = tmp_path / "saved.txt"
    path.write_text(FORMS[form] * 2)
    result = run("compare", "--json", path, path)
    report = json.loads(result.stdout)
    assert report["commands"][0]["runs"] == 2
    counts = {m["name"]: m["value"] for m in report["measures"] if m["name"] != "wall-time"}
    assert counts == {"page-faults": pytest.approx(500)}
    assert "left out" not in result.stdout
    assert not run("metrics", "--cpu", "power8", "--json", path).stderr


def test_a_thread_may_be_called_region(tmp_path):
    path = tmp_path / "saved.csv"
    path.write_text("region-7,500,,page-faults,1000,100.00,,\n")
    report = json.loads(run("metrics", "--cpu", "power8", "--json", path).stdout)
    assert report["counts"][0]["value"] == 500
