"""The timeline that AUTOTUNE_TRACE names, and the head start in compiling that it shows."""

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
