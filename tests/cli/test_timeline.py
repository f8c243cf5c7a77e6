"""The timeline that AUTOTUNE_TRACE names, and the head start in compiling that it shows."""

import fcntl
import importlib
import json
import os
from pathlib import Path

import pytest
from program import wait_until
from scripted import rule, winner
from timeline import spans


@pytest.fixture
def timeline(gpu, monkeypatch):
    """Each test has an empty cubin cache, and a timeline."""
    path = gpu.program.directory / "timeline.json"
    usual = gpu.environment
    own = {"AUTOTUNE_TRACE": str(path), "AUTOTUNE_CACHE_DIR": str(path.with_name("empty"))}
    monkeypatch.setattr(gpu, "environment", lambda rules: {**usual(rules), **own})
    return path


def test_a_run_encloses_its_compilations_and_the_release_of_its_worker(gpu, timeline):
    gpu.tune()
    [(start, end)] = spans(timeline, "run")
    inner = spans(timeline, "compile") + spans(timeline, "release")
    assert len(inner) == 3
    assert all(start <= first <= last <= end for first, last in inner)


def test_a_second_run_is_appended_and_compiles_nothing(gpu, timeline):
    gpu.tune()
    gpu.tune()
    assert len(spans(timeline, "run")) == len(spans(timeline, "compile")) == 2


def test_a_file_that_holds_something_else_is_left_alone(gpu, timeline):
    timeline.write_text("[1, 2]\n")
    assert "is not a timeline; set AUTOTUNE_TRACE" in gpu.run(status=2).stderr
    assert timeline.read_text() == "[1, 2]\n"


def test_a_timeline_that_cannot_be_written_stops_the_run_before_it_starts(gpu, timeline):
    timeline.mkdir()
    assert f"cannot write the timeline to '{timeline}'" in gpu.run(status=2).stderr
    assert gpu.events() == []


def test_compiling_starts_before_the_gpu_is_described(gpu, timeline):
    with gpu.hanging(rules=[rule("hang", "describe")]):
        wait_until(lambda: len(spans(timeline, "compile")) == 2)
        assert not gpu.events("wake", "begin")


def test_a_wrong_guess_does_not_choose_the_compiler(gpu, timeline):
    only_nvcc = "#if __CUDA_ARCH__ >= 900\n#include <stdlib.h>\n#endif\n"
    gpu.edit("__global__", only_nvcc + "__global__", "scale.cu")
    result = gpu.tune(rules=[rule("misguess", "guess")])
    assert winner(result) == 128
    assert result["made_with"]["compiler"].startswith("nvcc")


@pytest.mark.parametrize("note, guesses", [(None, 0), ("", 1), ("sm", 1), ("9" * 12, 1)])
def test_the_worker_guesses_only_when_the_last_gpu_is_unknown(gpu, timeline, note, guesses):
    gpu.tune()
    assert len(gpu.events("guess")) == 1
    if note is not None:
        (timeline.with_name("empty") / "hints" / "architecture").write_text(note)
    gpu.tune()
    assert len(gpu.events("guess")) == guesses
    assert len(spans(timeline, "compile")) == 2


def test_a_worker_that_dies_while_it_guesses_means_no_gpu(gpu, timeline):
    assert "signal 9" in gpu.run(rules=[rule("die", "guess")], status=3).stderr


def test_a_gpu_that_is_already_described_is_not_guessed(gpu, timeline):
    hints = timeline.with_name("empty") / "hints"
    hints.mkdir(parents=True)
    (hints / "architecture").write_text("80\n")
    gpu.tune("--results", "tuning")
    assert len(spans(timeline, "compile")) == 2


def test_an_edit_made_while_waiting_for_the_gpu_counts(gpu, timeline):
    with timeline.with_name("autotune-GPU-scripted.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with gpu.started() as process:
            assert "waiting" in process.stderr.readline()
            wait_until(lambda: len(spans(timeline, "compile")) == 2)
            gpu.edit("2 *", "missing *", "scale.cu")
            fcntl.flock(lock, fcntl.LOCK_UN)
            assert "compile_failed" in process.communicate(timeout=60)[0]


def test_an_output_that_replaces_the_timeline_stays_whole(gpu, timeline):
    gpu.run("--counters", "off", "--json", timeline)
    assert winner(json.loads(timeline.read_text())) == 128


def test_a_pipe_is_refused_and_the_help_needs_no_timeline(gpu, timeline):
    os.mkfifo(timeline)
    assert "a regular file" in gpu.run(status=2).stderr
    assert "--budget" in gpu.run("--help").stdout


def test_the_benchmark_counts_overlapping_spans_once_and_the_rest_as_ours(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "bench")
    split = importlib.import_module("split")
    seconds = [
        ("run", 0, 10),
        ("driver", 1, 2),
        ("compile", 2, 3),
        ("compile", 2, 1),
        ("gpu", 4, 2),
    ]
    events = [{"name": name, "ts": 1e6 * ts, "dur": 1e6 * dur} for name, ts, dur in seconds]
    parts = split.divide(json.dumps(events)[:-1] + ",\n", 11)
    assert parts == {"context": 2, "GPU": 2, "compiling": 1, "counters": 0, "release": 0, "ours": 6}
