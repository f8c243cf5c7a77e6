"""What works on a machine without a GPU, and what the rest says there."""

import re

import pytest


def test_every_listed_kernel_passes_check(autotune):
    names = [line.split()[0] for line in autotune("list").stdout.splitlines()]
    assert {"sumMatrix", "gpuReduce", "gpuReduceFast", "gpuReduceOpt"} <= set(names)
    for name in names:
        assert "the arguments agree" in autotune("check", name).stdout


def test_tuning_without_a_gpu_points_to_replay(autotune):
    run = autotune("sumMatrix", "--device", "0", "--json", "out.json", status=3)
    assert re.search("driver|GPU", run.stderr)
    assert "--replay" in run.stderr
    assert run.stdout == ""
    assert list(autotune.directory.iterdir()) == []


def test_devices_without_a_gpu_names_the_cause(autotune):
    assert re.search("error: .*(driver|GPU)", autotune("devices", status=3).stderr)


def test_a_bad_spec_is_reported_before_the_missing_gpu(autotune, spec):
    spec.write_text(spec.read_text().replace("(n, threads)", "(n, thread)"))
    stderr = autotune(spec.name, status=2).stderr
    assert re.match(r"scale\.yaml:7:\d+: error: .*did you mean 'threads'\?", stderr)


def test_check_counts_the_space_and_compiles_the_default(autotune, spec):
    stdout = autotune("check", spec, "--arch=sm_80", "--set", "n=10,20").stdout
    assert "3 configurations at n=10\n" in stdout
    assert "3 configurations at n=20\n" in stdout
    assert "threads=256 compiles for sm_80" in stdout


def test_check_finds_a_missing_argument(autotune, spec):
    spec.write_text(spec.read_text().replace("  - n: int = n\n", ""))
    assert re.match(r"scale\.yaml:\d+", autotune("check", spec.name, status=2).stderr)


@pytest.mark.parametrize(
    "options",
    [
        ["-Iinc", "-DFACTOR=2"],
        ["-I", "inc", "-D", "FACTOR"],
        ["--include-dir=inc", "--define", "FACTOR=2", "--flag", "--use_fast_math"],
        ["--include-dir", "inc", "--flag", "-DFACTOR=2", "--compiler", "nvcc"],
    ],
)
def test_overrides_reach_the_compiler(autotune, spec, options):
    (spec.parent / "inc").mkdir()
    (spec.parent / "inc" / "factor.h").write_text("constexpr int factor = FACTOR;\n")
    source = spec.with_suffix(".cu")
    source.write_text('#include "factor.h"\n' + source.read_text())
    compiler = "nvcc" if "nvcc" in options else "NVRTC"
    assert f"with {compiler}" in autotune("check", spec, *options).stdout


def test_init_gives_a_spec_that_checks_once_it_is_filled_in(autotune, spec):
    starter = autotune("init", "scale.cu", "scale").stdout
    spec.write_text(starter.replace("TODO", "1024"))
    assert "the arguments agree" in autotune("check", spec).stdout


def test_init_names_a_kernel_that_is_not_there(autotune, spec):
    assert "'scael'" in autotune("init", "scale.cu", "scael", status=2).stderr
