"""serve under signals, short of descriptors, and with clients that misbehave."""

import re
import resource
import signal
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
from counting import FakeMachine, fake_event
from serving import Page, serving

GOOD = b"GET /metrics HTTP/1.0\r\n\r\n"


def machine(root):
    return FakeMachine(root, {}, [fake_event(1, 0, (9, 9, 9))])


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving("-e", "cpu-clock", env=machine(tmp_path_factory.mktemp("machine")).env) as server:
        server.page_with("event_status")
        yield server


def exchange(server, request):
    """The answer, which is empty if the server hangs up first."""
    answer = b""
    with server.connect() as client, suppress(ConnectionError):
        client.sendall(request)
        if b"Content-Length" in request:
            with suppress(OSError):
                client.shutdown(socket.SHUT_WR)
        while chunk := client.recv(65536):
            answer += chunk
    return answer


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_other_signals_stop_it_cleanly_too(tmp_path, number):
    def usual():
        signal.signal(number, signal.SIG_DFL)

    with serving("-e", "cpu-clock", env=machine(tmp_path).env, stop=number, preexec_fn=usual):
        pass


def test_it_outlives_a_hangup_under_nohup(tmp_path):
    def nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    name = "event_time_seconds_total"
    with serving("-e", "cpu-clock", env=machine(tmp_path).env, preexec_fn=nohup) as server:
        server.process.send_signal(signal.SIGHUP)
        before = server.page_with(name).value(name)
        server.page_where(lambda page: page.value(name) > 2 * before)


def test_too_few_descriptors_are_refused_at_the_start(tmp_path):
    def restrict():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    arguments = ("serve", "-e", "cpu-clock", "--listen", 0)
    assert "ulimit -n" in machine(tmp_path).run(*arguments, preexec_fn=restrict, status=2).stderr


def test_a_window_has_a_limit(tmp_path):
    error = machine(tmp_path).run("serve", "-I", 10, "--window", 10010, status=2).stderr
    assert "at most 1000 intervals" in error


@pytest.mark.parametrize(
    "request_bytes",
    [
        b"\x00\xff\x16\x03\r\n\r\n",
        b"GET\r\n\r\n",
        b"GET /metrics HTTP/9.9\r\n\r\n",
        b"GET /metrics HTTP/1.1\r\nContent-Length: -5\r\n\r\n",
        b"GET /metrics HTTP/1.1\r\nAccept: " + b"a" * 20000 + b"\r\n\r\n",
        b"GET /../README.md HTTP/1.0\r\n\r\n",
        b"GET /a.cgi HTTP/1.0\r\n\r\n",
        b"OPTIONS * HTTP/1.1\r\nOrigin: a\r\nAccess-Control-Request-Method: GET\r\n\r\n",
        b"POST /metrics HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n",
    ],
    ids=lambda request: ascii(request[:30]),
)
def test_a_bad_request_is_refused_and_harms_nothing(server, request_bytes):
    assert re.match(rb"$|HTTP/1\.1 [45]", exchange(server, request_bytes))
    assert b"pmukit_cpus 4" in exchange(server, GOOD)


def test_a_request_may_name_the_host(server):
    request = f"GET http://{server.address}/metrics HTTP/1.1\r\n\r\n"
    assert b"pmukit_cpus 4" in exchange(server, request.encode())


def test_clients_that_leave_early_harm_nothing(server):
    with ExitStack() as stack:
        for length in [0, 5, len(GOOD)] * 20:
            client = stack.enter_context(server.connect())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            client.sendall(GOOD[:length])
            if length == len(GOOD):
                client.close()
    assert Page(server.text()).value("cpus") == 4


def test_many_clients_at_once_each_get_a_whole_page(server):
    with ThreadPoolExecutor(80) as pool:
        texts = list(pool.map(lambda _: server.text(), range(160)))
    assert all(Page(text).value("cpus") == 4 for text in texts)


@pytest.mark.parametrize("descriptors", [256, 4096])
def test_idle_clients_hold_up_neither_a_scrape_nor_counting(tmp_path, descriptors):
    def restrict():
        resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))

    name, env = "event_time_seconds_total", machine(tmp_path).env
    with serving("-e", "cpu-clock", env=env, preexec_fn=restrict) as server, ExitStack() as stack:
        before = server.page_with(name).value(name)
        for number in range(600):
            stack.enter_context(server.connect()).sendall(GOOD[: number % len(GOOD)])
        with server.connect() as scraper:
            scraper.settimeout(10)
            scraper.sendall(GOOD)
            assert scraper.recv(100).startswith(b"HTTP/1.1 200")
        server.page_where(lambda page: page.value(name) > before)
