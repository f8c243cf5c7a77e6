"""A configuration that fails, however it does, takes neither the run nor another down."""

import signal

import pytest
from program import configs_by, is_running, statuses_by, wait_until
from scripted import long_run, rule, winner

VERDICTS = ["refused", "launch_failed", "wrong_result", "crashed", "timed_out"]
FLAWS = ["bad_frame", "wrong_kind", "short_reply", "long_reply", "bad_status", "bad_verdict"]
FLAWS += ["endless_reason", "nan_time", "negative_time"]
EXPECT = "  expect: y[i] == 2 * x[i]\n"


def assert_only_the_fastest_failed(result, status, reason):
    assert statuses_by("threads", result) == {64: "ok", 128: status, 256: "ok"}
    failed = configs_by("threads", result)[128]
    assert reason in failed["reason"]
    assert not failed.get("tied") and failed.get("time_us") is None
    assert winner(result) == 256


@pytest.mark.parametrize("status", VERDICTS)
@pytest.mark.parametrize("nth", [1, 10])
def test_a_verdict_falls_on_its_configuration(gpu, status, nth):
    result = gpu.tune(rules=[rule(status, "launch", 128, nth=nth)])
    assert_only_the_fastest_failed(result, status, "the script says so")
    assert gpu.launched("check", "sample").count(128) == nth
    assert len(gpu.events("start")) == (2 if status in ("crashed", "timed_out") else 1)


@pytest.mark.parametrize("nth", [1, 10])
def test_the_death_of_the_worker_falls_on_its_configuration(gpu, nth):
    result = gpu.tune(rules=[rule("die", "launch", 128, nth=nth)])
    assert_only_the_fastest_failed(result, "crashed", "signal 9")


@pytest.mark.parametrize("action, status", [("die", "crashed"), ("wrong_result", "wrong_result")])
def test_the_blame_is_right_inside_a_mixed_batch(gpu, action, status):
    result = gpu.tune(rules=[rule(action, "sample", 64)])
    assert statuses_by("threads", result) == {64: status, 128: "ok", 256: "ok"}
    events = gpu.events("batch", "sample")
    fault = next(i for i, event in enumerate(events) if event.threads == 64)
    assert [event.n for event in events[:fault] if event.name == "batch"][-1] > 1


def test_two_that_kill_the_worker_are_both_found(gpu):
    result = gpu.tune(rules=[rule("die", "sample", 64), rule("die", "sample", 128)])
    assert statuses_by("threads", result) == {64: "crashed", 128: "crashed", 256: "ok"}


def test_a_worker_that_hangs_in_a_batch_is_killed(gpu):
    result = gpu.tune("--timeout", 1, rules=[rule("hang", "launch", 128, nth=10)])
    assert_only_the_fastest_failed(result, "timed_out", "did not answer")
    assert not any(is_running(event.pid) for event in gpu.events("start"))


def test_a_worker_that_sends_pulses_is_given_time(gpu):
    result = gpu.tune("--timeout", 1, rules=[rule("toil", "sample", 128, value=2, nth=1)])
    assert winner(result) == 128
    assert len(gpu.events("start")) == 1


def test_a_new_worker_is_given_time_to_load_what_it_must_time(gpu):
    slow_loads = [rule("stall", "load", 128, value=2, worker=worker) for worker in (2, 3)]
    result = gpu.tune("--timeout", 1, rules=[rule("crashed", "sample", 64), *slow_loads])
    assert statuses_by("threads", result) == {64: "crashed", 128: "ok", 256: "ok"}


@pytest.mark.parametrize("flaw", FLAWS)
def test_rubbish_after_a_first_launch_is_a_crash(gpu, flaw):
    result = gpu.tune(rules=[rule(flaw, "check", 128)])
    assert_only_the_fastest_failed(result, "crashed", "garbled")


@pytest.mark.parametrize(
    "flaw", ["short_reply", "nan_time", "bad_culprit", "too_many_timed", "none_timed", "half_frame"]
)
def test_rubbish_after_a_batch_is_a_crash(gpu, flaw):
    result = gpu.tune(rules=[rule(flaw, "sample", 128)])
    assert_only_the_fastest_failed(result, "crashed", "the process running it")


@pytest.mark.parametrize(
    "fault",
    [
        rule("die", "batch", nth=2, worker=1),
        rule("die", "conditions", worker=1),
        rule("leave", "check", 256, worker=1),
        rule("leave", "begin", worker=1),
    ],
)
def test_a_loss_that_no_configuration_caused_is_blamed_on_none(gpu, fault):
    result = gpu.tune(rules=[fault])
    assert set(statuses_by("threads", result).values()) == {"ok"}
    assert winner(result) == 128
    assert len(gpu.events("start")) == 2


@pytest.mark.parametrize("action", ["die", "bad_frame"])
@pytest.mark.parametrize("event", ["describe", "begin"])
def test_a_worker_that_cannot_start_means_no_gpu(gpu, action, event):
    assert "nvidia-smi" in gpu.run(rules=[rule(action, event)], status=3).stderr


def test_a_new_worker_runs_the_reference_before_anything_else(gpu):
    gpu.edit("verify:\n" + EXPECT, "")
    result = gpu.tune(rules=[rule("die", "check", 64), rule("crashed", "launch", 128, nth=10)])
    assert statuses_by("threads", result) == {64: "crashed", 128: "crashed", 256: "ok"}
    launches = reversed(gpu.events("reference", "check", "sample"))
    first_launches = {event.pid: (event.name, event.threads) for event in launches}
    assert list(first_launches.values()) == [("reference", 256)] * 3


def test_a_reference_that_fails_when_run_again_ends_the_run(gpu):
    gpu.edit("verify:\n" + EXPECT, "")
    rules = [rule("die", "check", 64), rule("crashed", "reference", worker=2)]
    assert "failed when it was run again" in gpu.run(rules=rules, status=2).stderr


def test_a_default_that_fails_at_another_size_does_not_end_the_run(gpu):
    gpu.edit(EXPECT, "  also_at: {n: [1000]}\n")
    result = gpu.tune(rules=[rule("crashed", "launch", 256, n=1000)])
    assert statuses_by("threads", result) == {64: "ok", 128: "ok", 256: "crashed"}
    assert winner(result) == 128


def test_those_that_a_failed_leader_kept_out_of_the_race_get_one(gpu):
    gpu.times = {64: 200, 128: 100, 256: 300}
    result = gpu.tune(rules=[long_run(), rule("wrong_result", "launch", 128, nth=10)])
    assert winner(result) == 64
    assert configs_by("threads", result)[64]["samples"] > 3
    assert not result["results"][0].get("unresolved")


def test_when_all_fail_the_old_header_stays(gpu, tmp_path):
    (tmp_path / "old.h").write_text("old")
    run = gpu.run("--header", "old.h", rules=[rule("die", "launch")], status=1)
    assert "no configuration is usable at n=4096" in run.stderr
    assert (tmp_path / "old.h").read_text() == "old"


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_no_worker_outlives_its_parent(gpu, number):
    gpu.stop(number, rules=[rule("hang", "check")])
    wait_until(lambda: not is_running(gpu.events("start")[0].pid), timeout=10)
