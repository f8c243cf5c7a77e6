"""How much slower the picks are than the best, by a long measurement that shares no code with
either tuner. Each is judged in the cache state that it tuned in."""

import statistics

import peer
from harness import ROOT
from tuning import by_shape, square

RUNS = 20


def long_measurement(bench, side, cache, rounds, result):
    shapes = list(by_shape(result))
    extents = [extent for shape in shapes for extent in shape]
    times_us = bench.times_us("reference_times", side, cache, rounds, *extents)
    return dict(zip(shapes, times_us, strict=True))


def regrets_percent(truth, picks):
    return [100 * (truth[tuple(pick)] / min(truth.values()) - 1) for pick in picks]


def our_regret(bench, side, rounds, worst=None):
    runs = [bench.run(*square(side), "--counters=off") for _ in range(RUNS)]
    truth = long_measurement(bench, side, "cold", rounds, runs[0][1])
    bests = [result["results"][0]["best"] for _, result in runs]
    regrets = regrets_percent(truth, [best["params"].values() for best in bests])
    bench.report(f"mean regret of {RUNS} runs, {side}²", statistics.mean(regrets), "%", 0.5)
    bench.report("  worst", max(regrets), "%", worst)
    bench.report("  the best time in the long measurement", min(truth.values()), "µs")
    bench.report("  the tuner's", statistics.median(best["time_us"] for best in bests), "µs")
    bench.report("  time per run", statistics.median(seconds for seconds, _ in runs), "s")
    return statistics.mean(regrets), runs[0][1]


def large(bench):
    our_regret(bench, 8192, 150, worst=1)


def captured(bench):
    program = bench.built("watched", ROOT / "tests/gpu/programs")
    quiet = ["sh", "-c", '"$0" matrix >/dev/null', program]
    options = ["--tune", f"--to={bench.directory}/captures", "--json=-"]
    seconds, listing = bench.timed([bench.program, "capture", *options, "--", *quiet], cold=True)
    bench.report("capturing and tuning a matrix addition at 8192²", seconds, "s", 10)
    ours = listing["kernels"][0]["best_block"][:2]
    spec = bench.run("sumMatrix", "--counters=off")[1]["results"][0]["best"]["params"].values()
    ours_us, spec_us = bench.times_us("reference_times", 8192, "cold", 2000, *ours, *spec)
    shapes = "{}×{} over the spec's {}×{}".format(*ours, *spec)
    bench.report(f"  its pick, {shapes}", 100 * (ours_us / spec_us - 1), "%", 1)


def small(bench):
    ours, result = our_regret(bench, 1024, 3000)
    truth = long_measurement(bench, 1024, "warm", 3000, result)
    theirs = []
    # With PyCUDA it runs nvcc for every shape of every run, and 20 runs take too long.
    for label, _, outcome in peer.run_peer(bench, "picks", result, without="pycuda"):
        theirs.append(statistics.mean(regrets_percent(truth, outcome["picks"])))
        bench.report(f"  {label}, warm cache", theirs[-1], "%")
    bench.report("  ours less its better one", ours - min(theirs), "pt", at_most=0)
