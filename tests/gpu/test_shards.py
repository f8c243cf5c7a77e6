"""Shards under mpirun, and --device all, on a real GPU."""

import json
import shutil
import subprocess

import pytest

TARGET = ("sumMatrix", "--set", "nx=2048", "--set", "ny=2048", "--results", "tuning")


def assert_whole(result):
    size = result["results"][0]
    assert size["best"] and size["tried_count"] == size["space_count"] and not size["reused"]


@pytest.mark.skipif(not shutil.which("mpirun"), reason="there is no mpirun")
def test_two_ranks_explore_and_the_next_run_finishes(autotune):
    launch = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", autotune.path, *TARGET]
    subprocess.run(launch, cwd=autotune.directory, env=autotune.environment, check=True)
    folder = autotune.directory / "tuning/sumMatrix"
    assert len(list(folder.glob("*/*-of-2.json"))) == 2 and not list(folder.glob("*.json"))
    assert_whole(autotune.tune(*TARGET))
    assert [path.suffix for path in folder.iterdir()] == [".json"]


def test_all_devices(autotune):
    autotune(*TARGET, "--device", "all", "--counters", "off", "--json", "all-{gpu}.json")
    results = list(autotune.directory.glob("all-*.json"))
    assert len(results) == len(list(autotune.directory.glob("tuning/sumMatrix/*.json"))) > 0
    for path in results:
        assert_whole(json.loads(path.read_text()))
