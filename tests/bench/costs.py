"""Where a run's time goes, and how it grows."""

import csv
import statistics
from pathlib import Path

RUNS = 7
QUICK = ["sumMatrix", "--counters=off"]


def median_s(bench, command, runs=RUNS):
    return statistics.median(bench.timed(command, cold=False)[0] for _ in range(runs))


def context_s(bench):
    return median_s(bench, [bench.built("context_only")])


def gpu_work_s(bench):
    """The checking kernels' time as CUPTI sees it. CUPTI slows sumMatrix itself, which has many
    blocks, so its launches are counted at the times that an unwatched run gave them."""
    recording = Path(bench.directory) / "samples.csv"
    configs = bench.run(*QUICK, f"--record={recording}")[1]["results"][0]["configs"]
    rows = csv.DictReader(line for line in recording.read_text().splitlines() if line[0] != "#")
    samples_us = [float(row["time_us"]) for row in rows]
    checks_us = [config["time_us"] for config in configs]

    # The tuner waits on a pipe for a while, so that its worker's last records are handed over.
    lingering = 'mkfifo "$0"; (sleep 3; cat "$0") >/dev/null & exec "$@" --json="$0" >/dev/null'
    watched = ["sh", "-c", lingering, f"{bench.directory}/pipe", bench.program, *QUICK]
    capture = [bench.program, "capture", "--kernel=nothing", "--json=-", "--", *watched]
    kernels = bench.timed(capture, cold=False)[1]["kernels"]
    helpers_us = sum(k["time_us"] for k in kernels if k["symbol"].startswith("at_"))
    launches = sum(k["launches"] for k in kernels if not k["symbol"].startswith("at_"))
    assert launches > 3 * len(configs), "some launches were not seen"
    # The other launches are of leaders: to warm up, or because that race went on longer.
    others_us = (launches - len(samples_us) - len(checks_us)) * min(checks_us)
    return (helpers_us + sum(samples_us) + sum(checks_us) + others_us) / 1e6


def overhead(bench):
    whole = median_s(bench, [bench.program, *QUICK, "--json=-"])
    context, gpu = context_s(bench), gpu_work_s(bench)
    bench.report("sumMatrix, counters off, nothing to compile", whole, "s")
    bench.report("  a process that only creates a context", context, "s")
    bench.report("  kernels on the GPU", gpu, "s")
    bench.report("  the rest", 100 * (whole - context - gpu) / whole, "%", 10)


def reuse(bench):
    command = [bench.program, "sumMatrix", f"--results={bench.directory}/results", "--json=-"]
    bench.timed(command, cold=False)
    naming = [bench.built("context_only"), "name"]
    beyond = median_s(bench, command, runs=11) - median_s(bench, naming, runs=11)
    bench.report("reusing a stored result, beyond naming the device", 1000 * beyond, "ms", 50)


def growth(bench):
    rows = ["--set=block_y=1", "--strategy=exhaustive"]
    context = context_s(bench)
    for what, common, one, ten in (
        ("configurations", rows, "block_x=range(32,1024,32)", "block_x=range(67,1024,3)"),
        ("sizes", [], "ny=8192", "ny=range(8192,8201)"),
        ("data", [], "nx=8192", "nx=81920"),
    ):
        command = [bench.program, *QUICK, *common, "--json=-", "--set"]
        small, large = (median_s(bench, [*command, value], runs=3) for value in (one, ten))
        times = f"{small:.2f} to {large:.2f} s"
        bench.report(f"ten times the {what} ({times})", large / small, "×", 10)
        bench.report("  without the context's time", (large - context) / (small - context), "×")
