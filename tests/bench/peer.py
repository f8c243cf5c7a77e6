"""The tuner beside Kernel Tuner. Run as a script, this is the peer's whole process."""

import contextlib
import json
import statistics
import sys

from harness import ROOT

MATMUL = ROOT / "examples/matmul"


def tune_matmul(backend, space):
    """The same file, space and kind of data, with the output checked against NumPy's product."""
    import kernel_tuner
    import numpy

    n = 4096
    random = numpy.random.default_rng(1)
    a, b = (2 * random.random((n, n), dtype=numpy.float32) - 1 for _ in range(2))
    results, _ = kernel_tuner.tune_kernel(
        "matmul",
        (MATMUL / "matmul.cu").read_text(),
        (n, n),
        [numpy.zeros_like(a), a, b, numpy.int32(n)],
        space,
        restrictions=["tile_size_x * tile_size_y >= 4", "tile_size_x * tile_size_y <= 32"],
        grid_div_x=["block_size_x", "tile_size_x"],
        grid_div_y=["block_size_y", "tile_size_y"],
        answer=[a @ b, None, None, None],
        atol=2e-3,
        lang=backend,
        quiet=True,
    )
    return {"version": kernel_tuner.__version__, "count": len(results)}


def matmul(bench):
    runs = [bench.run(MATMUL / "matmul.yaml", "--counters=off", cold=True) for _ in range(3)]
    ours = statistics.median(seconds for seconds, _ in runs)
    configs = runs[0][1]["results"][0]["configs"]
    assert {config["status"] for config in configs} == {"ok"}
    space = {name: sorted({c["params"][name] for c in configs}) for name in configs[0]["params"]}
    bench.report(f"matrix product, {len(configs)} configurations, empty cubin cache", ours, "s")

    theirs = []
    for backend in ("nvcuda", "cupy"):
        seconds, peer = bench.timed([sys.executable, __file__, backend, json.dumps(space)], True)
        assert peer["count"] == len(configs)
        bench.report(f"  Kernel Tuner {peer['version']}, {backend} backend", seconds, "s")
        theirs.append(seconds)
    bench.report("  its better time over ours", min(theirs) / ours, "×", at_least=5)


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        outcome = tune_matmul(sys.argv[1], json.loads(sys.argv[2]))
    print(json.dumps(outcome))
