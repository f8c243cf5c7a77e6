"""One command for the tests of shards, and what it must leave behind in the end."""

import json

from program import statuses_by
from scripted import winner

TIMES = {threads: 100 + abs(threads - 416) / 4 for threads in range(32, 1025, 32)}
TIMES.update({64: "crashed", 992: "wrong_result"})
COMMAND = ("scale.yaml", "--set", "threads=" + ",".join(map(str, TIMES)), "--replay", "scale.csv")
COMMAND += ("--results", "tuning", "--json", "out.json")


def shard_files(program):
    return sorted(program.directory.glob("tuning/scale/*/*-of-*.json"))


def stored_files(program):
    return sorted(program.directory.glob("tuning/scale/*.json"))


def assert_concluded(program):
    result = json.loads((program.directory / "out.json").read_text())
    assert winner(result) == 416
    assert statuses_by("threads", result) == {
        threads: time if isinstance(time, str) else "ok" for threads, time in TIMES.items()
    }
    (stored,) = (program.directory / "tuning/scale").iterdir()
    assert json.loads(stored.read_text())["results"][0]["tried_count"] == len(TIMES)
