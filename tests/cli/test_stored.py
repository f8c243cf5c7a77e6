"""The results folder from the command line: tune --results, header and verify."""

import json
import os
import subprocess

import pytest

H100 = "NVIDIA H100 80GB HBM3"
STORED = "tuning/scale/NVIDIA_H100_80GB_HBM3.json"


@pytest.fixture
def stored(autotune, spec, recording, tmp_path):
    """The stored result of scale.yaml, whose pick is 128 threads."""
    autotune(spec, "--replay", recording, "--results", "tuning")
    return tmp_path / STORED


@pytest.fixture
def on_folder(autotune, spec):
    """Runs a command on scale.yaml and its results folder."""

    def run(command, *options, status=0):
        return autotune(command, spec.name, "--results", "tuning", *options, status=status)

    return run


def edit_source(spec):
    with spec.with_suffix(".cu").open("a") as source:
        source.write("__global__ void other() {}\n")


def test_a_current_result_is_reused_unless_fresh(on_folder, stored, recording):
    os.utime(stored, (1, 1))
    assert "reused" in on_folder("tune", "--replay", recording).stdout
    assert stored.stat().st_mtime == 1
    assert "reused" not in on_folder("tune", "--replay", recording, "--fresh").stdout
    assert "reused" not in on_folder("tune", "--replay", recording, "--record", "r.csv").stdout


def test_only_the_missing_size_is_tuned(on_folder, record):
    replay = ["--replay", record({64: 150, 128: 100, 256: 125}, sizes=(10, 20))]
    on_folder("tune", *replay, "--set", "n=20")
    result = json.loads(on_folder("tune", *replay, "--set", "n=10,20", "--json", "-").stdout)
    sizes = [(size["problem"]["n"], size.get("reused", False)) for size in result["results"]]
    assert sizes == [(10, False), (20, True)]


def test_a_stale_result_says_what_changed(on_folder, stored, spec, recording):
    edit_source(spec)
    run = on_folder("tune", "--replay", recording)
    assert "'scale.cu' changed" in run.stderr
    assert "reused" not in run.stdout


def test_a_tied_pick_keeps_the_header_the_same(on_folder, record):
    replay = ["--replay", record({64: 100, 128: 100, 256: 100}), "--fresh", "--header", "-"]
    assert len({on_folder("tune", *replay, "--seed", seed).stdout for seed in range(5)}) == 1


def test_a_failed_run_leaves_the_stored_pick_alone(on_folder, stored, record):
    before = stored.read_text()
    on_folder("tune", "--replay", record(dict.fromkeys([64, 128, 256], "crashed")), status=1)
    assert stored.read_text() == before


@pytest.mark.parametrize(
    "command", ["tune --replay scale.csv", "header", "verify --replay scale.csv"]
)
def test_a_damaged_file_is_reported_and_kept(on_folder, stored, command):
    stored.write_text("{")
    assert STORED in on_folder(*command.split(), status=2).stderr
    assert stored.read_text() == "{"


def test_the_header_covers_every_stored_gpu(on_folder, stored, record):
    other = record({64: 100, 128: 150, 256: 125}, "other.csv", device="NVIDIA H200")
    header = on_folder("tune", "--replay", other, "--header", "-").stdout
    assert H100 in header
    assert "NVIDIA H200" in header
    run = on_folder("header", "--require")
    assert (run.stdout, run.stderr) == (header, "")


def test_without_results_the_header_warns_or_fails(on_folder, tmp_path):
    assert "no results" in on_folder("header", "-o", "r.h", "--require", status=1).stderr
    assert not (tmp_path / "r.h").exists()
    assert "warning: there are no results" in on_folder("header", "-o", "r.h").stderr
    assert "scale_select" in (tmp_path / "r.h").read_text()


def test_stale_picks_stay_out_of_the_header_unless_asked_for(on_folder, stored, spec):
    edit_source(spec)
    run = on_folder("header")
    assert "'scale.cu' changed" in run.stderr
    assert H100 not in run.stdout
    assert on_folder("header", "--require", status=1).stdout == ""
    assert H100 in on_folder("header", "--allow-stale", "--require").stdout
    on_folder("header", "--allow-stale", "--require", "--set", "n=7", status=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("header scale.yaml", "usage: autotune header TARGET --results DIR"),
        ("verify scale.yaml", "usage: autotune verify TARGET --results DIR"),
        ("header scale.yaml --results tuning --depfile d", "add --output FILE"),
        (f"header scale.yaml --results tuning -o {STORED}", "would overwrite"),
        ("scale.yaml --depfile d", "add --header FILE"),
        ("scale.yaml --allow-stale", "add --results DIR"),
        ("--replay scale.csv --results tuning", "name a TARGET"),
        ("scale.yaml --replay scale.csv --results scale.cu", "Not a directory"),
    ],
)
def test_options_that_do_not_go_together(autotune, stored, arguments, message):
    assert message in autotune(*arguments.split(), status=2).stderr


@pytest.mark.parametrize("command", ["tune --replay scale.csv --header", "header -o"])
def test_make_understands_the_depfile(autotune, spec, recording, tmp_path, command):
    folder = "my $results #1: new"
    autotune(spec, "--replay", recording, "--results", folder)
    autotune(*command.split(), "r.h", spec, "--results", folder, "--depfile", "r.d")
    (tmp_path / "Makefile").write_text("r.h:\n\tfalse\ninclude r.d\n")

    def up_to_date():
        make = subprocess.run(["make", "--question"], cwd=tmp_path, env={"PATH": os.defpath})
        assert make.returncode in (0, 1)
        return make.returncode == 0

    results = tmp_path / folder / "scale"
    later = (tmp_path / "r.h").stat().st_mtime + 1e-3
    for path in [spec, spec.with_suffix(".cu"), results, *results.iterdir()]:
        assert up_to_date()
        os.utime(path, (later, later))
        assert not up_to_date()
        os.utime(path, (1, 1))
    spec.unlink()
    assert not up_to_date()


def test_a_depfile_refuses_a_name_that_make_would_read_as_syntax(on_folder):
    assert "rename it" in on_folder("header", "-o", "a;b.h", "--depfile", "d", status=2).stderr


@pytest.mark.parametrize(
    ("times", "status", "message"),
    [
        ({64: 99.8, 128: 100, 256: 125}, 0, "tied with the best in this replay"),
        ({64: 80, 128: 100, 256: 125}, 1, "threads=128 at n=4096 is no longer tied"),
        ({64: 150, 128: "wrong_result", 256: 125}, 1, "threads=128 at n=4096 is now wrong_result"),
    ],
)
def test_verify_judges_the_pick_and_changes_nothing(
    on_folder, stored, record, times, status, message
):
    before = stored.read_text()
    run = on_folder("verify", "--replay", record(times), status=status)
    assert message in (run.stderr if status else run.stdout)
    assert stored.read_text() == before


def test_verify_uses_the_margin_of_the_stored_result(on_folder, recording, record):
    on_folder("tune", "--replay", recording, "--margin", 10)
    replay = ["--replay", record({64: 95, 128: 100, 256: 125})]
    on_folder("verify", *replay)
    on_folder("verify", *replay, "--margin", 1, status=1)


def test_verify_fails_on_a_missing_result(on_folder, recording, tmp_path):
    assert "is missing" in on_folder("verify", "--replay", recording, status=1).stderr
    assert not (tmp_path / "tuning").exists()


def test_verify_fails_on_a_stale_result(on_folder, stored, spec, recording):
    edit_source(spec)
    assert "'scale.cu' changed" in on_folder("verify", "--replay", recording, status=1).stderr
