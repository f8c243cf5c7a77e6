"""The tuned built-in kernels beside CUB and a device-to-device copy."""


def pick_of(result):
    config = result["results"][0]["configs"][0]
    return config["params"], config["grid"][0]


def described(params):
    return " ".join(f"{name}={value}" for name, value in params.items())


def add(bench):
    for side in (1024, 4096, 8192):
        sizes = [f"--set=nx={side}", f"--set=ny={side}"]
        pick, blocks = pick_of(bench.run("sumMatrixVec", *sizes, "--counters=off")[1])
        shape = [pick["width"], pick["items"], pick["threads"], blocks]
        ours, cubs, copy = bench.times_us("against_cub", "add", side**2, *shape)
        bench.report(f"{side}² sumMatrixVec, {described(pick)}", ours, "µs")
        bench.report(f"  its time over CUB's ({cubs:.2f} µs)", ours / cubs, "×", at_most=1)
    bench.report(f"  its rate over a copy's ({copy:.1f} µs)", 1.5 * copy / ours, "×", at_least=0.99)


def reduce(bench):
    seconds, _ = bench.run("reduce", cold=True)
    bench.report("autotune reduce, with counters and an empty cubin cache", seconds, "s", 5)
    for kind in ("int", "float"):
        for power in (16, 22, 24, 28):
            options = [f"--set=T={kind}", f"--set=n={2**power}", "--counters=off"]
            pick, blocks = pick_of(bench.run("reduce", *options)[1])
            shape = [pick["algorithm"], pick["items"], pick["threads"], blocks]
            ours, cubs = bench.times_us("against_cub", kind, 2**power, *shape)
            bench.report(f"2^{power} {kind}, {described(pick)}", ours, "µs")
            target = 0.9 if power == 22 else 1
            bench.report(f"  its time over CUB's ({cubs:.2f} µs)", ours / cubs, "×", target)
