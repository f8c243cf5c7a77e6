#!/usr/bin/env python3
"""Measures the tuner on a GPU and prints each figure beside its target.

on_gpu.py AUTOTUNE [PART...]      parts: speed memory regret counters recovery (default: all)
"""

import csv
import io
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RUNS = 9


class Bench:
    def __init__(self, program, directory):
        self.program = program
        self.directory = directory
        self.missed = False

    def report(self, what, figure, target=None, unit=""):
        verdict = ""
        if target is not None:
            verdict = f"target {target:g}{unit}: {'met' if figure <= target else 'MISSED'}"
            self.missed |= figure > target
        print(f"{what:68}{figure:9.3f}{unit:4}  {verdict}", flush=True)

    def run(self, *arguments, cold=False):
        """Returns the whole process's time in seconds, and its JSON result."""
        cache = tempfile.mkdtemp(dir=self.directory) if cold else f"{self.directory}/cache"
        start = time.perf_counter()
        done = subprocess.run(
            [self.program, *arguments, "--json=-"],
            env={**os.environ, "AUTOTUNE_CACHE_DIR": cache},
            capture_output=True,
            check=True,
        )
        return time.perf_counter() - start, json.loads(done.stdout)

    def reference_program(self):
        path = Path(self.directory) / "reference_times"
        if not path.exists():
            source = ROOT / "tests/bench/reference_times.cu"
            nvcc = ["nvcc", "-O2", "-arch=native", "-I", ROOT / "kernels"]
            subprocess.run([*nvcc, source, "-o", path], check=True)
        return path


def square(side):
    return ["sumMatrix", f"--set=nx={side}", f"--set=ny={side}"]


def by_shape(result):
    return {tuple(c["params"].values()): c for c in result["results"][0]["configs"]}


def speed(bench):
    bench.run("sumMatrix")
    for counters, target in (("off", 0.6), ("all", 3)):
        for cold in (False, True):
            times = [
                bench.run("sumMatrix", f"--counters={counters}", cold=cold)[0] for _ in range(RUNS)
            ]
            cache = "empty" if cold else "filled"
            what = f"sumMatrix, counters {counters}, {cache} cubin cache"
            spread = f"({min(times):.2f} to {max(times):.2f})"
            bench.report(f"{what} {spread}", statistics.median(times), target, " s")


def memory(bench):
    for side in (2048, 32768):
        command = [bench.program, *square(side), "--counters=off", "--set=block_x=128"]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        bench.report(
            f"largest process's peak host memory, {side}²", usage.ru_maxrss / 1024, unit=" MiB"
        )


def regret(bench):
    for side, rounds in ((8192, 150), (1024, 3000)):
        runs = [bench.run(*square(side), "--counters=off") for _ in range(20)]
        shapes = [str(n) for shape in by_shape(runs[0][1]) for n in shape]
        lines = subprocess.check_output(
            [bench.reference_program(), str(side), str(rounds), *shapes]
        )
        truth = {(int(x), int(y)): float(t) for x, y, t in map(bytes.split, lines.splitlines())}
        bests = [result["results"][0]["best"] for _, result in runs]
        regrets = [
            100 * (truth[tuple(b["params"].values())] / min(truth.values()) - 1) for b in bests
        ]
        bench.report(f"mean regret of 20 runs, {side}²", statistics.mean(regrets), 0.5, " %")
        bench.report("  worst", max(regrets), 1 if side == 8192 else None, " %")
        bench.report("  the best time in the long measurement", min(truth.values()), unit=" µs")
        bench.report("  the tuner's", statistics.median(b["time_us"] for b in bests), unit=" µs")
        bench.report("  time per run", statistics.median(t for t, _ in runs), unit=" s")


def ncu_values(bench, shape, metrics):
    ncu = ["ncu", "--clock-control=none", "--kernel-name=sumMatrix", "--csv", "--print-units=base"]
    command = [bench.reference_program(), "8192", "1", *map(str, shape)]
    text = subprocess.check_output([*ncu, "--metrics", ",".join(metrics), *command], text=True)
    rows = csv.DictReader(io.StringIO(text[text.index('"ID"') :]))
    values = {row["Metric Name"]: float(row["Metric Value"].replace(",", "")) for row in rows}
    return [values[metric] for metric in metrics]


def counters(bench):
    metrics = [
        "sm__warps_active.avg.pct_of_peak_sustained_active",
        "l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum.per_second",
        "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct",
    ]
    configs = by_shape(bench.run("sumMatrix", "--counters=all")[1])
    for shape in ((32, 32), (16, 16), (128, 2), (4, 64)):
        ours = configs[shape]["counters"]
        occupancy, throughput, efficiency = ncu_values(bench, shape, metrics)
        name = f"{shape[0]}×{shape[1]} against ncu:"
        bench.report(
            f"{name} occupancy", abs(100 * ours["achieved_occupancy"] - occupancy), 3, " pt"
        )
        ratio = ours["gld_throughput_gbs"] * 1e9 / throughput
        bench.report(f"{name} gld throughput", 100 * abs(ratio - 1), 5, " %")
        bench.report(
            f"{name} gld efficiency", abs(100 * ours["gld_efficiency"] - efficiency), 1, " pt"
        )


def recovery(bench):
    timeout_s = 0.5

    def median_time(fault, when):
        spec = str(ROOT / "tests/gpu/kernels/faulty.yaml")
        options = [f"--set=fault={fault}", f"--set=when={when}", f"--timeout={timeout_s}"]
        return statistics.median(
            bench.run(spec, *options, "--counters=off", "--margin=5")[0] for _ in range(3)
        )

    healthy = median_time(0, 1)
    bench.report("time that a fault in a batch adds", median_time(1, 3) - healthy, 1, " s")
    late = median_time(2, 3) - healthy - timeout_s
    bench.report("time that a hang in a batch adds, beyond its timeout", late, 1, " s")


def main():
    parts = {part.__name__: part for part in (speed, memory, regret, counters, recovery)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as directory:
        bench = Bench(sys.argv[1], directory)
        subprocess.run([bench.program, "devices"], check=True)
        for name in sys.argv[2:] or parts:
            parts[name](bench)
    return bench.missed


if __name__ == "__main__":
    sys.exit(main())
