"""What reusing a result costs, and how a run's time grows."""

import statistics

RUNS = 7
QUICK = ["sumMatrix", "--counters=off"]


def median_s(bench, command, runs=RUNS):
    return statistics.median(bench.timed(command, cold=False)[0] for _ in range(runs))


def context_s(bench):
    return median_s(bench, [bench.built("context_only")])


def reuse(bench):
    command = [bench.program, "sumMatrix", f"--results={bench.directory}/results", "--json=-"]
    bench.timed(command, cold=False)
    naming = [bench.built("context_only"), "name"]
    whole_ms, naming_ms = (1000 * median_s(bench, each, runs=11) for each in (command, naming))
    bench.report("reusing a stored result", whole_ms, "ms")
    bench.report("  beyond a program that only names the device", whole_ms - naming_ms, "ms", 50)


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
