"""Tuning, by replay: the options reach the run, and the outputs are whole or absent."""

import contextlib
import csv
import json
import os
import resource
import signal
import time

import pytest


def tuned(autotune, *arguments):
    return json.loads(autotune(*arguments, "--json", "-").stdout)


def open_once_read(fifo, reader):
    while reader.poll() is None:
        with contextlib.suppress(OSError):
            return os.fdopen(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK), "w")
        time.sleep(0.01)
    pytest.fail(reader.stderr.read())


def test_the_table_names_the_winner_and_says_that_it_is_a_replay(autotune, spec, recording):
    run = autotune(spec, "--replay", recording)
    (winner,) = [line for line in run.stdout.splitlines() if line.startswith("★")]
    assert "128" in winner
    assert "replay" in run.stdout.lower()
    assert "\x1b" not in run.stdout + run.stderr


def test_a_seed_repeats_a_run_and_is_otherwise_random(autotune, spec, recording):
    first = tuned(autotune, spec, "--replay", recording, "--seed", "4294967295")
    second = tuned(autotune, "tune", "--seed=4294967295", f"--replay={recording}", spec)
    assert first["results"] == second["results"]
    assert first["made_with"]["seed"] == 4294967295
    assert len({tuned(autotune, "--replay", recording)["made_with"]["seed"] for _ in range(3)}) == 3


def test_the_margin_is_a_percentage(autotune, record):
    recording = record({64: 100, 128: 103, 256: 110})
    for margin, ties in [("1", 1), ("5", 2)]:
        (size,) = tuned(autotune, "--replay", recording, "--margin", margin)["results"]
        assert sum(config["tied"] for config in size["configs"]) == ties


def test_the_budget_counts_configurations(autotune, recording):
    result = tuned(autotune, "--replay", recording, "--budget", 2, "--strategy", "random")
    assert len(result["results"][0]["configs"]) == 2
    assert result["made_with"]["strategy"] == "random"


def test_all_shows_the_rows_that_a_long_table_leaves_out(autotune, record):
    recording = record({threads: 100 + 5 * threads for threads in range(1, 81)})
    assert len(autotune("--replay", recording).stdout.splitlines()) < 80
    assert len(autotune("--replay", recording, "--all").stdout.splitlines()) > 80


def test_a_replay_has_the_cache_state_of_its_recording(autotune, record):
    recording = record({64: 100}, cache="warm")
    assert tuned(autotune, "--replay", recording)["made_with"]["cache"] == "warm"
    assert "warm" in autotune("--replay", recording, "--cache", "cold", status=2).stderr


def test_set_chooses_among_the_rows_of_a_recording(autotune, record):
    replay = ["--replay", record({64: 150, 128: 100, 256: 125}, sizes=(10, 20))]
    (size,) = tuned(autotune, *replay, "--set", "n=20", "--set", "threads=64,256")["results"]
    assert size["problem"] == {"n": 20}
    assert size["best"]["params"] == {"threads": 256}
    assert "no row with n=30" in autotune(*replay, "--set", "n=10,30", status=2).stderr
    assert "did you mean 'threads'" in autotune(*replay, "--set", "thread=64", status=2).stderr
    assert "NAME=V" in autotune(*replay, "--set", "n", status=2).stderr


@pytest.mark.parametrize("option", ["--header=x.h", "-DX"])
def test_options_that_need_a_spec_say_so(autotune, recording, option):
    assert "TARGET" in autotune("--replay", recording, option, status=2).stderr


def test_all_outputs_come_from_one_run(autotune, spec, recording, tmp_path):
    outputs = ["--json", "r.json", "--csv", "r.csv", "--header", "r.h", "--record", "again.csv"]
    assert "★" in autotune(spec, "--replay", recording, *outputs).stdout
    best = json.loads((tmp_path / "r.json").read_text())["results"][0]["best"]
    assert best["params"] == {"threads": 128}
    assert best["time_us"] == pytest.approx(100, rel=0.01)
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text().splitlines()))
    assert [row["threads"] for row in rows] == ["128", "256", "64"]
    assert "scale_select" in (tmp_path / "r.h").read_text()
    again = tuned(autotune, spec, "--replay", "again.csv")
    assert again["results"][0]["best"]["params"] == best["params"]


def test_an_unchanged_header_keeps_its_timestamp(autotune, spec, recording, tmp_path):
    autotune(spec, "--replay", recording, "--header", "r.h")
    os.utime(tmp_path / "r.h", (1, 1))
    autotune(spec, "--replay", recording, "--header", "r.h")
    assert (tmp_path / "r.h").stat().st_mtime == 1


def test_without_a_usable_configuration_the_old_header_stays(autotune, spec, record, tmp_path):
    recording = record({64: "wrong_result", 128: "crashed", 256: "timed_out"})
    (tmp_path / "r.h").write_text("old")
    run = autotune(spec, "--replay", recording, "--header", "r.h", "--json", "r.json", status=1)
    assert "crashed" in run.stdout
    assert (tmp_path / "r.h").read_text() == "old"
    assert json.loads((tmp_path / "r.json").read_text())["results"][0]["best"] is None


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_is_partial_and_keeps_the_header(autotune, spec, recording, number):
    folder = autotune.directory
    (folder / "r.h").write_text("old")
    os.mkfifo(folder / "slow.csv")
    with autotune.start(spec, "--replay", "slow.csv", "--header", "r.h", "--json", "r.json") as run:
        # The program is now waiting for the rows, so the signal is neither early nor late.
        with open_once_read(folder / "slow.csv", run) as pipe:
            run.send_signal(number)
            pipe.write(recording.read_text())
        stdout, stderr = run.communicate()
    assert run.returncode == 130, stderr
    assert "partial" in stdout.lower()
    assert json.loads((folder / "r.json").read_text())["partial"]
    assert (folder / "r.h").read_text() == "old"


def test_a_block_above_the_limit_is_refused(autotune, tmp_path):
    (tmp_path / "r.csv").write_text(
        "# problem: nx, ny\nnx,ny,block_x,block_y,time_us\n8192,8192,32,32,340\n"
    )
    sets = ["--set", "block_x=256", "--set", "block_y=8"]
    stdout = autotune("sumMatrix", "--replay", "r.csv", *sets, status=1).stdout
    assert "refused" in stdout
    assert "1024" in stdout


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ("--json absent/r.json", "create its directory first"),
        ("--csv .", "Is a directory"),
        ("--json - --csv -", "--json and --csv both go to standard output"),
        ("--json r --header ./r", "--json and --header both write"),
        ("--json scale.yaml", "--json would overwrite 'scale.yaml'"),
        ("--header ./scale.cu", "--header would overwrite './scale.cu'"),
    ],
)
def test_outputs_are_checked_before_the_gpu_is_needed(autotune, spec, outputs, message):
    assert message in autotune(spec, *outputs.split(), status=2).stderr


def test_a_replay_does_not_overwrite_its_recording(autotune, recording):
    before = recording.read_text()
    stderr = autotune("--replay", recording, "--record", recording.name, status=2).stderr
    assert "would overwrite" in stderr
    assert recording.read_text() == before


def test_failed_outputs_cost_neither_the_others_nor_the_table(autotune, spec, recording, tmp_path):
    outputs = ["--json", "/dev/full", "--csv", "/dev/full", "--header", "r.h"]
    run = autotune(spec, "--replay", recording, *outputs, status=2)
    assert run.stderr.count("error: cannot write '/dev/full': No space left") == 2
    assert "★" in run.stdout
    assert (tmp_path / "r.h").exists()


def test_a_file_that_cannot_be_finished_stays_as_it_was(autotune, recording, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / "r.json").write_text("old")
    run = autotune("--replay", recording, "--json", "r.json", status=2, preexec_fn=limit_files)
    assert "cannot write 'r.json'" in run.stderr
    assert (tmp_path / "r.json").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["r.json", "scale.csv"]


@pytest.mark.parametrize("arguments", ["--help", "--version", "list", "--replay scale.csv"])
def test_a_full_standard_output_is_an_error(autotune, recording, arguments):
    with open("/dev/full", "w") as full:
        stderr = autotune(*arguments.split(), stdout=full, status=2).stderr
    assert "cannot write to standard output" in stderr


def test_files_are_written_though_nobody_reads_the_table(autotune, recording, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    autotune("--replay", recording, "--json", "r.json", stdout=writer, status=2)
    os.close(writer)
    assert json.loads((tmp_path / "r.json").read_text())["source"] == "replay"


def test_a_cut_table_keeps_the_best_row_of_each_variant(autotune, tmp_path):
    starts = {"quick": 100, "fair": 300, "slow": 500}
    rows = [f"{word},{n},{start + n}" for word, start in starts.items() for n in range(0, 120, 4)]
    (tmp_path / "r.csv").write_text("\n".join(["algorithm,n,time_us", *rows]))
    shown = [line[2:].split()[:2] for line in autotune("--replay", "r.csv").stdout.splitlines()]
    assert ["fair", "0"] in shown and ["slow", "0"] in shown
    assert ["fair", "4"] not in shown


def test_a_replay_claims_no_cache_state_that_its_file_does_not_name(autotune, recording):
    assert "cold cache" in autotune("--replay", recording).stdout
    recording.write_text(recording.read_text().replace("# cache: cold\n", ""))
    assert " cache" not in autotune("--replay", recording, "--html=page.html").stdout
