"""Slow kernels, interrupts and other users of the GPU."""

import json
import signal
import time

from program import configs_by, wait_until, warning_kinds


def test_a_known_time_is_measured_as_such(autotune):
    best = autotune.tune("waits.yaml")["results"][0]["best"]
    assert best["params"] == {"percent": 100}
    assert 1000 <= best["time_us"] < 1020


def test_a_kernel_of_a_second_takes_few_launches(autotune, tmp_path):
    result = autotune.tune("waits.yaml", "--set=base_us=1e6", "--record=r.csv")
    assert result["results"][0]["best"]["params"] == {"percent": 100}
    rows = [row for row in (tmp_path / "r.csv").read_text().splitlines() if row[0].isdigit()]
    assert len(rows) <= 15


def test_a_short_kernel_is_warned_of(autotune):
    assert "short_kernel" in warning_kinds(
        autotune.tune("faulty.yaml", "--set=n=32", "--set=threads=256")
    )
    assert "short_kernel" not in warning_kinds(autotune.tune("waits.yaml"))


def test_a_time_limit_leaves_the_race_unresolved(autotune, tmp_path):
    # Ten copies of one launch, which a second of samples cannot show to be within 0.01%.
    spec = tmp_path / "faulty.yaml"
    text = spec.read_text().replace("tune:", "tune:\n  copy: range(1, 10)")
    spec.write_text(text.replace("{threads: 320}", "{threads: 256, copy: 1}"))
    result = autotune.tune("faulty.yaml", "--set=threads=256", "--margin=0.01", "--time=1")
    assert result["results"][0]["unresolved"]
    assert "unresolved" in warning_kinds(result)


def test_another_process_on_the_gpu_is_warned_of(autotune, tmp_path):
    assert "shared_gpu" not in warning_kinds(autotune.tune("waits.yaml"))
    apart = {"AUTOTUNE_LOCK_DIR": str(tmp_path)}
    with autotune.start("waits.yaml", "--set=base_us=2e6", env=apart) as other:
        time.sleep(1.5)
        result = autotune.tune("waits.yaml", "--time=1")
        other.kill()
    assert "shared_gpu" in warning_kinds(result)


def test_two_runs_take_turns(autotune):
    with autotune.start("waits.yaml", "--set=base_us=1e5", "--counters=off") as first:
        time.sleep(1)
        second = autotune("waits.yaml", "--counters=off")
        assert first.wait() == 0
    assert "waiting for another autotune" in second.stderr
    assert "another process was using" not in second.stderr


def test_an_interrupted_run_shows_what_it_knows_and_resumes(autotune, tmp_path):
    command = ["waits.yaml", "--set=base_us=3e5", "--counters=off", "--json=-", "--header=k.h"]
    journals = autotune.cache / "journals"
    with autotune.start(*command) as run:
        wait_until(lambda: any(j.read_text().count('"samples":1') >= 3 for j in journals.glob("*")))
        run.send_signal(signal.SIGINT)
        partial = json.loads(run.communicate()[0])
    assert run.returncode == 130
    assert partial["partial"]
    assert not (tmp_path / "k.h").exists()

    resumed = autotune(*command)
    assert "resuming" in resumed.stderr
    assert len(configs_by("percent", json.loads(resumed.stdout))) == 5
    assert not list(journals.glob("*"))
