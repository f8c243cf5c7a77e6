"""The probe on a real GPU: its figures must be physically possible, and agree with each other."""

import json
import os


def probe(autotune, experiment, **options):
    report = json.loads(autotune("probe", experiment, "--json", "-", **options).stdout)
    assert list(report["experiments"]) == [experiment]
    sheet = report["experiments"][experiment]
    findings = {key: finding["value"] for key, finding in sheet["findings"].items()}
    return report["device"], sheet["tables"], findings


def test_all_experiments_run_and_every_interval_holds_its_value(autotune):
    text = autotune("probe", "--json", "probe.json", env={"CUDA_LAUNCH_BLOCKING": "1"}).stdout
    experiments = json.loads((autotune.directory / "probe.json").read_text())["experiments"]
    assert list(experiments) == ["warmup", "launch", "latency", "warps", "waves", "bandwidth"]
    assert "nan" not in text
    for name, sheet in experiments.items():
        assert f"\n{name}: " in text
        rows = [row for table in sheet["tables"].values() for row in table]
        figures = [
            (row[key.removesuffix("_interval")], *interval)
            for row in rows
            for key, interval in row.items()
            if key.endswith("_interval")
        ]
        assert figures
        assert all(low <= value <= high for value, low, high in figures)


def test_compiling_and_jit_are_real_the_second_time_too(autotune):
    _, tables, findings = probe(autotune, "warmup")
    stages = {row["stage"]: row for row in tables["stages"]}
    assert all(row["first_us"] > 0 for row in stages.values())
    assert stages["JIT from PTX"]["later_us"] > stages["module load"]["later_us"]
    assert stages["compile with NVRTC"]["later_us"] > stages["module load"]["later_us"]
    assert findings["cold_cache_us"] > 0


def test_threads_are_limited_to_the_allowed_cores(autotune):
    cores = sorted(os.sched_getaffinity(0))[-2:]
    _, tables, _ = probe(autotune, "launch", preexec_fn=lambda: os.sched_setaffinity(0, cores))
    assert [(row["threads"], row["placement"]) for row in tables["enqueue"]] == [
        (threads, placement)
        for threads in range(1, len(cores) + 1)
        for placement in ("unpinned", "pinned")
    ]


def test_the_dependent_loops_were_not_shortened(autotune):
    _, tables, _ = probe(autotune, "latency")
    multiply_add, division = tables["steps"]
    # Every NVIDIA GPU since Maxwell needs four to six cycles.
    assert 3.9 < multiply_add["gpu_cycles"] < 7
    assert division["gpu_cycles"] > 10 * multiply_add["gpu_cycles"]
    assert all(300 < row["clock_mhz"] < 4000 and row["cpu_ns"] > 0.3 for row in tables["steps"])


def test_a_block_runs_out_of_latency_to_hide_in(autotune):
    _, tables, findings = probe(autotune, "warps")
    assert 128 <= findings["multiply_add_hidden_threads"] < 1024
    assert 50 < tables["threads"][-1]["multiply_add_per_cycle"] <= 129


def test_the_steps_found_are_those_predicted(autotune):
    device, tables, findings = probe(autotune, "waves")
    assert findings["steps_as_predicted"] == len(tables["steps"]) == 3
    assert all(row["found_blocks"] % device["multiprocessors"] == 1 for row in tables["steps"])


def test_dram_stays_under_its_rating_and_l2_exceeds_it(autotune):
    device, tables, findings = probe(autotune, "bandwidth")
    for key in ("read_gbs", "copy_gbs", "memcpy_gbs"):
        assert 0.5 < tables["rates"][-1][key] / device["peak_dram_gbs"] < 1
    assert findings["l2_read_gbs"] > device["peak_dram_gbs"]


def test_a_wrong_device_is_named(autotune):
    assert "there is no device 99" in autotune("probe", "--device", 99, status=3).stderr
