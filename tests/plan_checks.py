"""Asking `pmukit plan` about a modelled CPU."""

from support import run, run_json


def verdict(cpu, events, *options):
    return run("plan", "--cpu", cpu, "--check", *options, "-e", events, status=None).stdout.strip()


def assert_verdict(cpu, events, options, reason):
    """The group fits if `reason` is None, and is otherwise a conflict that gives that reason."""
    answer = verdict(cpu, events, *options.split())
    if reason is None:
        assert answer.startswith("fits")
    else:
        assert answer.startswith("conflict: ") and reason in answer


def only_group(cpu, events, *options):
    (group,) = run_json("plan", "--cpu", cpu, *options, "-e", events)["groups"]
    return group


def counters(group):
    return [event["counter"] for event in group["events"]]


def registers(group):
    return {name: int(str(value), 0) for name, value in group["registers"].items()}


def plan_text(cpu, events, *options):
    return " ".join(run("plan", "--cpu", cpu, *options, "-e", events).stdout.split())


def repeated(event, count):
    return ",".join([event] * count)
