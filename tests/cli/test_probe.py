"""The probe without a GPU: a stand-in for its child gives readings whose meaning is known."""

import fcntl
import json
import random
import signal

import pytest
from program import is_running, wait_until

EXPERIMENTS = ["warmup", "launch", "latency", "warps", "waves", "bandwidth"]
MIB = 1 << 20
DEVICE = {
    "name": "Test GPU",
    "compute_capability": "9.0",
    "multiprocessors": 20,
    "l2_bytes": 32 * MIB,
    "peak_dram_gbs": 1000,
    "uuid": "GPU-test",
}
SHORTEST_LOOPS = {"multiply_add": 8192, "division": 512}
NOISE = random.Random(1)


def noisy(value, spread=0.001):
    return [value * NOISE.gauss(1, spread) for _ in range(10)]


@pytest.fixture
def child(autotune, tmp_path):
    """Replaces the child by a shell script. calls.log gets each one's arguments."""

    def install(script="cat answer.json", **readings):
        (tmp_path / "answer.json").write_text(json.dumps({"device": DEVICE, "readings": readings}))
        path = tmp_path / "child"
        path.write_text(f'#!/bin/sh\necho "$@" >> calls.log\n{script}\n')
        path.chmod(0o755)
        autotune.environment.update(AUTOTUNE_WORKER=str(path), AUTOTUNE_LOCK_DIR=str(tmp_path))

    return install


@pytest.fixture
def interpret(autotune, child):
    """Gives one experiment's tables, its findings' values, and its text on one line."""

    def run(experiment, readings):
        child(**{experiment: readings})
        text = autotune("probe", experiment, "--json", "probe.json").stdout
        report = json.loads((autotune.directory / "probe.json").read_text())
        sheet = report["experiments"][experiment]
        findings = {key: finding["value"] for key, finding in sheet["findings"].items()}
        return sheet["tables"], findings, " ".join(text.split())

    return run


def test_without_a_gpu_it_exits_3_and_writes_nothing(autotune):
    run = autotune("probe", "--json", "probe.json", status=3)
    assert "no usable GPU" in run.stderr
    assert run.stdout == ""
    assert list(autotune.directory.iterdir()) == []


def test_wrong_calls_are_reported_before_the_missing_gpu(autotune):
    assert "did you mean 'latency'?" in autotune("probe", "latncy", status=2).stderr
    assert ", ".join(EXPERIMENTS) in autotune("probe", "everything", status=2).stderr
    assert "'waves'" in autotune("probe", "warps", "waves", status=2).stderr
    assert "missing/" in autotune("probe", "--json", "missing/probe.json", status=2).stderr


def test_the_help_names_every_experiment(autotune):
    text = autotune("probe", "--help").stdout
    assert all(f"\n  {name} " in text for name in EXPERIMENTS)


def test_experiments_share_a_process_and_warmup_gets_more(autotune, child):
    child()
    report = json.loads(autotune("probe", "--device", 2, "--json", "-").stdout)
    assert report["device"] == DEVICE
    assert list(report["experiments"]) == EXPERIMENTS
    calls = [line.split()[1:] for line in (autotune.directory / "calls.log").open()]
    assert calls == [["2"], ["2", *EXPERIMENTS], ["2", "warmup"], ["2", "warmup"]]
    findings = [f for sheet in report["experiments"].values() for f in sheet["findings"].values()]
    assert {finding["value"] for finding in findings} == {None}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("kill -KILL $$", "signal 9"),
        ("echo oops >&2; exit 7", "status 7\noops"),
        ("echo '{'", "garbled"),
        ("""echo '{"error": "cannot allocate"}'""", "cannot allocate"),
        ("exec sleep 100", "did not finish in 2 s"),
    ],
)
def test_a_child_that_fails_is_explained(autotune, child, script, cause):
    child(script)
    assert cause in autotune("probe", "--timeout", 2, status=3).stderr


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_the_child_ends_with_its_parent(autotune, child, sent, status):
    child("echo $$ > pid.new; mv pid.new pid; exec sleep 100")
    with autotune.start("probe") as process:
        wait_until((autotune.directory / "pid").exists)
        process.send_signal(sent)
        assert process.wait(60) == status
    wait_until(lambda: not is_running(int((autotune.directory / "pid").read_text())))


def test_it_waits_for_its_turn_on_the_gpu(autotune, child):
    child()
    with (autotune.directory / "autotune-GPU-test.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with autotune.start("probe", "waves") as process:
            notice = process.stderr.readline()
            calls = (autotune.directory / "calls.log").read_text()
            fcntl.flock(lock, fcntl.LOCK_UN)
            assert process.wait(60) == 0
    assert "waiting for another" in notice
    assert "waves" not in calls


def test_warmup_adds_up_the_first_launch_and_says_what_is_missing(interpret):
    first = {"driver": 50e3, "context": 148e3, "load": 1500, "launch": 500, "cache": 8}
    readings = {f"{stage}/first/us": [time] for stage, time in first.items()}
    readings |= {"launch/later/us": [7], "cache/later/us": [8]}
    tables, findings, text = interpret("warmup", readings)
    assert findings == {"first_launch_ms": 200, "jit_ms": None, "cold_cache_us": None}
    assert tables["stages"][1]["first_us_interval"] == [148e3, 148e3]
    assert "the context takes 74%" in text
    assert "CUDA_HOME" in text


@pytest.mark.parametrize(
    ("pinned_gap", "effect", "words"),
    [(5, 1, "2 threads more even"), (40, -1, "2 threads less even"), (20, None, "do not show")],
)
def test_launch_judges_pinning_by_the_gap_between_threads(interpret, pinned_gap, effect, words):
    readings = {f"{threads}/pinned/mean": noisy(2) for threads in (1, 2)}
    readings["2/unpinned/gap"] = [18, 22, 19, 21, 23, 17.5]
    readings["2/pinned/gap"] = [pinned_gap] * 6
    tables, findings, text = interpret("launch", readings)
    assert len(tables["enqueue"]) == 4
    assert findings == {"pinning_evens": effect}
    assert words in text


def loops(where, unit, fixed, per_step):
    return {
        f"{chain}/{where}/{multiple}/{unit}": noisy(fixed + per_step * multiple * steps, 1e-5)
        for chain, steps in SHORTEST_LOOPS.items()
        for multiple in range(1, 5)
    }


def test_latency_takes_the_launch_out_of_the_step(interpret):
    readings = loops(1, "us", 5, 0.002) | loops(1, "cycles", 90, 4) | loops("cpu", "us", 1, 0.001)
    readings["division/1/2/us"][0] = 1e4
    tables, findings, text = interpret("latency", readings)
    expected = {"gpu_ns": 2, "gpu_cycles": 4, "clock_mhz": 2000, "launch_us": 5, "cpu_ns": 1}
    for row in tables["steps"]:
        assert {key: row[key] for key in expected} == pytest.approx(expected, rel=1e-3)
    assert findings["division_gpu_over_cpu"] == pytest.approx(2, rel=1e-3)
    assert "multiply-add 2.000 ±0.000 4.00 ±0.00 2000 5.00 ±0.00 1.000 ±0.000" in text


@pytest.mark.parametrize(("hidden", "found"), [(288, 288), (1024, None)])
def test_warps_finds_where_the_step_grows(interpret, hidden, found):
    readings = {}
    for threads in [1, *range(32, 1025, 32)]:
        readings |= loops(threads, "cycles", 90, 4 if threads <= hidden else 5)
    tables, findings, text = interpret("warps", readings)
    assert findings["multiply_add_hidden_threads"] == found
    assert hidden in [row["threads"] for row in tables["threads"]]
    assert ("show no limit" in text) == (found is None)


@pytest.mark.parametrize(
    ("wave", "steps", "matches", "words"),
    [
        (40, [(41, 41), (81, 81), (121, 121)], 3, "All 3 steps"),
        (60, [(41, None), (None, 61), (81, None), (121, 121)], 1, "1 of 2"),
        (1000, [(41, None), (81, None), (121, None)], None, "no steps"),
    ],
)
def test_waves_puts_the_steps_found_beside_those_predicted(interpret, wave, steps, matches, words):
    readings = {f"{blocks}/us": noisy(4 + 16 * -(-blocks // wave)) for blocks in range(1, 141)}
    tables, findings, text = interpret("waves", {"resident": [2], **readings})
    assert [(row["predicted_blocks"], row["found_blocks"]) for row in tables["steps"]] == steps
    assert findings == {"steps_as_predicted": matches}
    assert words in text


@pytest.mark.parametrize(
    ("small_gbs", "largest_mib", "l2_gbs", "dram_gbs"),
    [(3000, 1024, 3000, 800), (950, 1024, None, 800), (3000, 64, 3000, None)],
)
def test_bandwidth_claims_l2_and_dram_only_with_proof(
    interpret, small_gbs, largest_mib, l2_gbs, dram_gbs
):
    readings = {}
    for row, mib in enumerate([4, 8, 16, 32, 64, largest_mib]):
        rate_gbs = small_gbs if mib < 32 else 800
        readings[f"{row}/bytes"] = [mib * MIB]
        readings[f"{row}/passes"] = [2]
        readings[f"{row}/read/us"] = noisy(2 * mib * MIB / rate_gbs / 1e3)
    readings["5/memcpy/us"] = noisy(largest_mib * MIB / 700e3)
    tables, findings, _ = interpret("bandwidth", readings)
    assert findings == pytest.approx({"l2_read_gbs": l2_gbs, "dram_read_gbs": dram_gbs}, rel=0.01)
    assert tables["rates"][-1]["memcpy_gbs"] == pytest.approx(700, rel=0.01)
