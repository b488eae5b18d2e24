"""A real Prometheus scrapes two instances of serve."""

import json
import re
import subprocess
from contextlib import ExitStack, contextmanager
from urllib.error import HTTPError
from urllib.parse import urlencode

from counting import needs_root
from serving import Cgroups, Server, serving, wait_for
from support import ROOT, execute, tool

RULES = ROOT / "packaging" / "prometheus-rules.yml"
PAGES = {"web": 20000, 'odd "name\\': 30000}
# The most that starting a workload may add.
START_FAULTS = 1000


@contextmanager
def prometheus(folder, addresses):
    """Gives a function from PromQL to the results."""
    job = {"job_name": "pmukit", "static_configs": [{"targets": addresses}]}
    timing = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
    config = {"global": timing, "rule_files": [str(RULES)], "scrape_configs": [job]}
    (folder / "prometheus.yml").write_text(json.dumps(config))
    words = [
        tool("prometheus"),
        f"--config.file={folder}/prometheus.yml",
        f"--storage.tsdb.path={folder}/data",
        "--web.listen-address=127.0.0.1:0",
    ]
    log = folder / "log"

    def query(expression):
        try:
            with api.open("/api/v1/query?" + urlencode({"query": expression})) as response:
                return json.load(response)["data"]["result"]
        except HTTPError as error:
            assert error.code == 503, "only a server that is not ready may refuse"
            return []

    with log.open("w") as output, subprocess.Popen(words, stderr=output) as process:
        try:
            listening = re.compile(r'"Listening on" address=(127\.0\.0\.1:\d+)\n')
            api = Server(wait_for(lambda: listening.search(log.read_text()))[1])
            yield query
        finally:
            process.terminate()


def test_the_rules_are_valid():
    execute(tool("promtool"), "check", "rules", RULES)


@needs_root
def test_a_sum_over_two_instances_matches_the_workload(tmp_path):
    with Cgroups() as cgroups, ExitStack() as stack:
        options = ["-e", "page-faults,cpu-clock,cycles", "-M", "faults_per_second,ipc", "-I", "100"]
        names = [cgroups.make(name) for name in PAGES]
        servers = [stack.enter_context(serving(*options, "-G", name)) for name in names]
        query = stack.enter_context(prometheus(tmp_path, [server.address for server in servers]))

        def faults():
            """A scrape that times out hides its series for a while, so it waits for both."""
            series = 'pmukit_events_total{event="page-faults"}'
            results = wait_for(lambda: query(f"sum({series}) and count({series}) == 2"))
            return float(results[0]["value"][1])

        assert faults() == 0
        for name, pages in PAGES.items():
            cgroups.touch_pages(name, pages)
        expected = sum(PAGES.values())
        wait_for(lambda: faults() >= expected)
        assert faults() < expected + len(PAGES) * START_FAULTS

        rule = 'job_cgroup_event:pmukit_events:rate5m{event="page-faults"} > 0'
        rates = wait_for(lambda: len(results := query(rule)) == 2 and results)
        assert {result["metric"]["cgroup"] for result in rates} == set(names)
        for server in servers:
            text = server.text()
            assert 'pmukit_metric_value{metric="faults_per_second"' in text
            execute(tool("promtool"), "check", "metrics", input=text)
