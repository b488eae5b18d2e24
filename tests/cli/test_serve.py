"""serve, on the kernel's software events and on synthetic PMUs."""

import os
import resource
from contextlib import suppress
from urllib.error import HTTPError

import pytest
from counting import PARANOID, FakeMachine, fake_event, needs_root
from serving import Cgroups, Page, serving, wait_for
from support import run

CYCLES, INSTRUCTIONS, BRANCHES = 0, 1, 4
OPENMETRICS = "application/openmetrics-text"


def machine(root, *events, pmus=None, clock=(9, 9, 9)):
    pmus = {"cpu": {"type": 4}, **(pmus or {})}
    return FakeMachine(root, pmus, [*events, fake_event(1, 0, clock)])


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    power = {"type": 20, "cpumask": "0", "events/energy": "event=1"}
    power.update({"events/energy.scale": "0.5", "events/energy.unit": "Joules"})
    power.update({"events/data": "event=1", "events/data.unit": "MiB"})
    fake = machine(
        tmp_path_factory.mktemp("machine"),
        fake_event(0, CYCLES, (100, 4000, 1000)),
        fake_event(0, INSTRUCTIONS, (300, 4000, 1000)),
        fake_event(0, BRANCHES, (0, 4000, 0)),
        fake_event(20, 1, (6, 1000, 1000)),
        pmus={"power": power},
    )
    events = "cycles,cycles,branches,cache-misses,cpu-clock,power/energy/,power/data/"
    metrics = "ipc,branch_miss_rate"
    with serving("-e", events, "-M", metrics, "--window", "60", env=fake.env) as server:
        server.page_with("events_total")
        yield server


def test_counters_are_scaled_and_in_base_units(server):
    page = server.page_where(lambda page: page.value("events_total", event="cycles") > 5 * 1600)
    reads = round(page.value("event_enabled_seconds_total", event="cycles") / 16e-6)
    assert page.value("events_total", event="cycles") == reads * 1600
    assert page.value("event_running_seconds_total", event="cycles") == pytest.approx(reads * 4e-6)
    assert page.value("event_coverage_ratio", event="cycles") == 0.25
    assert page.value("event_status", event="cycles", status="scaled") == 1
    assert page.value("event_time_seconds_total") == pytest.approx(reads * 36e-9)
    assert page.value("event_energy_joules_total") == reads * 3
    assert page.value("event_data_bytes_total") == reads * 6 * 2**20
    assert page.value("metric_value", metric="ipc") == 3
    assert page.value("metric_coverage_ratio", metric="ipc") == 0.25


def test_what_was_not_counted_has_a_reason_and_no_value(server):
    page = Page(server.text())
    for event, status in (("branches", "never-ran"), ("cache-misses", "unavailable")):
        assert page.value("events_total", event=event) is None
        assert page.find("event_status", event=event, status=status)[0][0]["reason"]
    assert page.value("metric_value", metric="branch_miss_rate") is None
    assert page.find("metric_status", metric="branch_miss_rate")[0][0]["reason"]


def test_a_command_s_times_are_unavailable_with_a_reason_that_fits(tmp_path):
    with serving("-e", "cpu-clock,user_time", env=machine(tmp_path).env) as server:
        page = server.page_with("event_status")
    reason = page.find("event_status", event="user_time", status="unavailable")[0][0]["reason"]
    assert reason.endswith("use pmukit stat")


@pytest.mark.parametrize(
    "accept, is_open",
    [
        ("*/*", False),
        (f"{OPENMETRICS};version=1.0.0,text/plain;version=0.0.4;q=0.5,*/*;q=0.1", True),
        (f"{OPENMETRICS};q=0.2, text/plain", False),
        (f"{OPENMETRICS};q=0", False),
    ],
)
def test_the_accept_header_picks_the_format(server, accept, is_open):
    with server.open(Accept=accept) as response:
        text = response.read().decode()
        assert response.headers["Content-Type"].startswith(OPENMETRICS) == is_open
    assert text.endswith("# EOF\n") == is_open
    assert f"# TYPE pmukit_events{'' if is_open else '_total'} counter\n" in text


@pytest.mark.parametrize(
    "method, path, code",
    [("GET", "/", 404), ("GET", "/README.md", 404)]
    + [(method, "/metrics", 405) for method in ("PUT", "OPTIONS", "PATCH")],
)
def test_it_serves_nothing_else(server, method, path, code):
    with pytest.raises(HTTPError) as caught:
        server.open(path, method)
    assert caught.value.code == code


def test_a_stalled_client_holds_up_nothing(server):
    def is_overtaken():
        with server.connect() as stalled, suppress(ConnectionError):
            stalled.sendall(b"GET /metrics HTTP/1.0\r\n")
            before = Page(server.text()).value("events_total", event="cycles")
            server.page_where(lambda page: page.value("events_total", event="cycles") > before)
            stalled.sendall(b"\r\n")
            return stalled.recv(100).startswith(b"HTTP/1.1 200")

    # On a slow machine the client may be dropped first.
    assert wait_for(is_overtaken)


def test_a_busy_port_is_an_error(server, tmp_path):
    error = machine(tmp_path).run("serve", "-e", "cpu-clock", "--listen", server.address, status=2)
    assert server.address in error.stderr and "in use" in error.stderr


@pytest.mark.parametrize("address", ["", ":80", "127.0.0.1", "65536", "80s", "80,81", "::1:80"])
def test_an_unclear_address_is_refused(address):
    assert "--listen takes" in run("serve", "--listen", address, status=2).stderr


@pytest.mark.skipif(PARANOID is None or PARANOID < 1, reason="needs perf_event_paranoid above 0")
def test_no_permission_is_an_error(unprivileged):
    error = unprivileged.run("serve", "-e", "page-faults", "--listen", "0", status=2).stderr
    assert "cannot count page-faults" in error and "perf_event_paranoid" in error


def test_cpus_come_and_go_and_no_counter_falls(tmp_path):
    fake = machine(tmp_path, fake_event(0, CYCLES, (100, 1000, 1000)))

    def set_online(cpus):
        (tmp_path / "next").write_text(cpus)
        (tmp_path / "next").replace(tmp_path / "sys/devices/system/cpu/online")

    with serving("-e", "cycles", "-A", env=fake.env) as server:
        first = server.page_where(lambda page: (page.value("events_total", cpu="3") or 0) > 1000)
        set_online("0-1")
        fewer = server.page_where(lambda page: page.value("cpus") == 2)
        set_online("0-3")
        last = server.page_where(lambda page: page.value("cpus") == 4)
    assert [labels["cpu"] for labels, _ in fewer.find("events_total")] == ["0", "1"]
    assert fewer.value("events_total", cpu="0") > first.value("events_total", cpu="0")
    assert last.value("events_total", cpu="3") > first.value("events_total", cpu="3")


def test_counters_are_opened_again_when_a_cpu_s_clock_stands_still(tmp_path):
    fake = machine(tmp_path, fake_event(0, CYCLES, (100, 1000, 1000)), clock=(0, 0, 0))
    with serving("-e", "cycles", env=fake.env):
        at_start = fake.log.read_text().count("0 0 3 0\n")
        assert wait_for(lambda: fake.log.read_text().count("0 0 3 0\n") > at_start + 2)


@needs_root
def test_a_cgroup_keeps_its_total_when_it_is_removed_and_made_again():
    with Cgroups() as cgroups:
        arguments = ["-e", "page-faults", "-M", "faults_per_second", "--window", "100"]
        with serving(*arguments, "-G", f"{cgroups.name}/*", "-G", f"{cgroups.name}//a/") as server:
            for total in (2000, 4000):
                name = cgroups.make("a")
                page = server.page_with("event_status", cgroup=name)
                assert total - 2000 <= page.value("events_total") < total - 1000
                cgroups.touch_pages("a", 2000)
                server.page_where(lambda page: page.value("events_total") >= total)
                server.page_where(lambda page: not page.value("metric_value"))
                cgroups.remove("a")
                page = server.page_where(lambda page: not page.find("event_status"))
                assert total <= page.value("events_total", cgroup=name) < total + 1000


@needs_root
def test_cgroup_names_stay_text_and_are_forgotten():
    names = ['a"} 1,b="\\', "\x1b[1mé", os.fsdecode(b"\xff"), "\\xff"]
    with Cgroups() as cgroups:
        for name in names:
            cgroups.make(name)
        with serving("-e", "page-faults", "--keep", "0", "-G", f"{cgroups.name}/*") as server:
            page = server.page_with("events_total")
            shown = {labels["cgroup"].split("/")[2] for labels, _ in page.find("events_total")}
            assert shown == {names[0], "\\x1b[1mé", "\\xff"}
            assert page.value("skipped_cgroups") == 1
            for name in names:
                cgroups.remove(name)
            server.page_where(lambda page: not page.find("events_total"))


@needs_root
def test_cgroups_beyond_the_descriptor_limit_are_reported():
    limit = 128 + 4 * os.sysconf("SC_NPROCESSORS_ONLN")

    def restrict():
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

    with Cgroups() as cgroups:
        for name in "abcde":
            cgroups.make(name)
        with serving("-e", "cs", "-G", f"{cgroups.name}/*", preexec_fn=restrict) as server:
            page = server.page_with("events_total")
    assert (len(page.find("events_total")), page.value("skipped_cgroups")) == (3, 2)
