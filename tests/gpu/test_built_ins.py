"""The built-in kernels tune, at every size, with counters that say what the hardware did."""

import json
import shutil
import subprocess

import pytest
from program import configs_by

REDUCTIONS = ["gpuReduce", "gpuReduceFast", "gpuReduceOpt"]


def statuses(result):
    return {config["status"] for size in result["results"] for config in size["configs"]}


def shapes(result):
    return {tuple(c["params"].values()): c for c in result["results"][0]["configs"]}


def tune_with_counters(autotune, *arguments):
    result = json.loads(autotune(*arguments, "--counters", "all", "--json", "-").stdout)
    if result.get("counters_missing"):
        assert "CUPTI refused" in result["counters_missing"]
        pytest.skip(result["counters_missing"])
    return result


def test_the_main_job_checks_races_and_counts_all_74_shapes(autotune):
    result = tune_with_counters(autotune, "sumMatrix", "--device", 0)
    configs = shapes(result)
    assert result["source"] == "gpu"
    assert len(configs) == 74
    assert statuses(result) == {"ok"}
    assert "no_gate" not in json.dumps(result["warnings"])
    assert result["results"][0]["best"]["time_us"] < configs[4, 8]["time_us"] / 2
    for (block_x, _), config in configs.items():
        counters = config["counters"]
        assert counters["gld_efficiency"] == pytest.approx(0.5 if block_x == 4 else 1)
        assert 0.05 < counters["achieved_occupancy"] < 1
        loaded_bytes = 8 * 8192**2 / counters["gld_efficiency"]
        assert counters["gld_throughput_gbs"] == pytest.approx(
            loaded_bytes / config["time_us"] / 1e3, rel=0.15
        )


def test_the_reductions_move_the_same_memory(autotune):
    results = [tune_with_counters(autotune, name) for name in REDUCTIONS]
    modulo, mask, _ = (configs_by("threads", result)[1024] for result in results)
    assert all(statuses(result) == {"ok"} for result in results)
    for counter in ("gld_transactions", "gst_transactions", "gst_efficiency"):
        assert modulo["counters"][counter] == pytest.approx(mask["counters"][counter])
        assert modulo["counters"][counter] > 0


@pytest.mark.parametrize("nx, ny", [(1, 1), (1000, 37), (3, 4099), (65537, 32769)])
def test_the_matrix_sum_is_right_at_any_size(autotune, nx, ny):
    few = ["--set", "block_x=96,128"] if nx * ny > 2**31 else []
    result = autotune.tune(
        "sumMatrix", "--set", f"nx={nx}", "--set", f"ny={ny}", "--margin=5", *few
    )
    assert statuses(result) == {"ok"}


@pytest.mark.parametrize("name", REDUCTIONS)
def test_the_reductions_are_right_at_any_size(autotune, name):
    result = autotune.tune(name, "--set", f"n=1,33,1000003,{2**31 + 5}", "--margin=5")
    assert len(result["results"]) == 4
    assert statuses(result) == {"ok"}


@pytest.mark.parametrize("name", ["sumMatrix", *REDUCTIONS])
def test_compute_sanitizer_finds_nothing_at_awkward_sizes(autotune, name):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not installed")
    sizes = ["--set=nx=1,131", "--set=ny=37"] if name == "sumMatrix" else ["--set=n=1,4099"]
    sanitizer = ["compute-sanitizer", "--target-processes=all", "--error-exitcode=9"]
    run = subprocess.run(
        [
            *sanitizer,
            autotune.path,
            name,
            *sizes,
            "--counters=off",
            "--margin=100",
            "--json=r.json",
        ],
        cwd=autotune.directory,
        env=autotune.environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "ERROR SUMMARY: 0 errors" in run.stdout
    assert statuses(json.loads((autotune.directory / "r.json").read_text())) == {"ok"}


def test_a_block_over_the_limit_is_refused_and_never_timed(autotune):
    result = autotune.tune("sumMatrix", "--set", "block_x=256", "--set", "block_y=8", status=1)
    config = shapes(result)[256, 8]
    assert config["status"] == "refused"
    assert "2048" in config["reason"] and "1024" in config["reason"]
    assert not config.get("samples")


def test_too_little_memory_is_told_with_the_figures(autotune):
    stderr = autotune("sumMatrix", "--set", "nx=1<<28", "--set", "ny=1024", status=1).stderr
    assert "need 3.00 TiB" in stderr and "is free" in stderr


def test_a_wrong_device_number_is_told_with_the_count(autotune):
    assert "no device 99: this machine has" in autotune("sumMatrix", "--device=99", status=3).stderr


def test_without_cupti_it_tunes_and_says_why(autotune):
    stdout = autotune("gpuReduceOpt", env={"AUTOTUNE_CUPTI": "/missing/libcupti.so"}).stdout
    assert "★" in stdout
    assert "CUPTI could not be loaded" in stdout


def test_a_warm_cache_is_quicker_for_data_that_fits_in_it(autotune):
    small = ["sumMatrix", "--set=nx=1024", "--set=ny=512", "--set=block_x=128", "--margin=5"]
    cold, warm = (autotune.tune(*small, f"--cache={cache}") for cache in ("cold", "warm"))
    assert warm["results"][0]["best"]["time_us"] < cold["results"][0]["best"]["time_us"]


def test_a_recording_replays_with_its_counters(autotune):
    measured = tune_with_counters(autotune, "gpuReduceFast", "--record=r.csv")
    replayed = json.loads(autotune("gpuReduceFast", "--replay=r.csv", "--json=-").stdout)
    assert replayed["source"] == "replay"
    for threads, config in configs_by("threads", measured).items():
        twin = configs_by("threads", replayed)[threads]
        assert twin["time_us"] == pytest.approx(config["time_us"], rel=0.05)
        assert twin["counters"] == pytest.approx(config["counters"], rel=1e-3)
