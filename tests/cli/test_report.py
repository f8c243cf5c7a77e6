"""Showing a saved result again, and comparing two."""

import json

import pytest


@pytest.fixture
def save(autotune, spec, record):
    """Replays {threads: time}, and saves the result under the name."""

    def run(name, times, *options, n=4096, **notes):
        recording = record(times, f"{name}.csv", sizes=(n,), **notes)
        threads = ",".join(map(str, times))
        settings = ["--seed=1", f"--set=n={n}", f"--set=threads={threads}"]
        return autotune(spec, "--replay", recording, *settings, "--json", name, *options)

    return run


def compare(autotune, *files):
    """The comparison, on one line."""
    return " ".join(autotune("report", *files).stdout.split())


def edit(path, change):
    result = json.loads(path.read_text())
    change(result)
    path.write_text(json.dumps(result))


def test_a_saved_result_is_shown_as_it_was(autotune, save, tmp_path):
    first = save("a.json", {64: 150, 128: 100, 256: 125}, "--csv=a.csv")
    assert autotune("report", "a.json").stdout == first.stdout
    again = json.loads(autotune("report", "a.json", "--json", "-").stdout)["results"][0]
    saved = json.loads((tmp_path / "a.json").read_text())["results"][0]
    assert again["explanation"] == saved["explanation"]
    assert again["best"]["params"] == saved["best"]["params"]
    rows = autotune("report", "a.json", "--csv", "-").stdout.splitlines()
    assert [row[:9] for row in rows] == [
        row[:9] for row in (tmp_path / "a.csv").read_text().splitlines()
    ]


def test_all_shows_the_rows_that_were_left_out(autotune, save):
    save("a.json", {threads: 100 + threads for threads in range(32, 1025, 32)})
    assert "rows are left out" in autotune("report", "a.json").stdout
    assert "rows are left out" not in autotune("report", "a.json", "--all").stdout


def test_a_stored_result_is_shown_without_claims_about_the_space(autotune, save, tmp_path):
    save("a.json", {64: 150, 128: 100, 256: 125}, "--results=tuning")
    (stored,) = (tmp_path / "tuning" / "scale").glob("*.json")
    shown = autotune("report", stored).stdout
    assert "Use threads=128: 1.25× the default's speed." in shown
    assert "cold cache" in shown
    assert "3 configurations tried earlier" in shown
    assert "threads mattered" in autotune("report", "a.json").stdout
    assert "matter" not in shown


def test_each_pick_is_priced_on_the_other_side(autotune, save):
    save("a.json", {64: 150, 128: 100, 256: 125})
    save("b.json", {64: 50, 128: 60, 256: 80}, device="Other GPU")
    told = compare(autotune, "a.json", "b.json")
    assert "B is b.json: scale recorded on Other GPU" in told
    assert "B runs at 2.00× A's speed." in told
    on_b, on_a = told.split("A's pick on B: ")[1].split("B's pick on A: ")
    assert on_b.startswith("threads=128 takes") and "than B's pick" in on_b
    assert float(on_b.split("there, ")[1].split("% more")[0]) == pytest.approx(20, abs=0.4)
    assert float(on_a.split("there, ")[1].split("% more")[0]) == pytest.approx(50, abs=0.5)


def test_equal_results_are_called_equal(autotune, save):
    save("a.json", {64: 100.3, 128: 100, 256: 125})
    save("b.json", {64: 100, 128: 100.3, 256: 125})
    told = compare(autotune, "a.json", "b.json")
    assert "Neither is shown to be more than 1% faster." in told
    assert told.count("which is a tie") + told.count("is the pick there too") == 2


def test_a_pick_that_failed_or_was_never_measured_has_no_price(autotune, save):
    save("a.json", {128: 100, 256: 125})
    save("b.json", {64: 50, 128: "wrong_result", 256: 80})
    told = compare(autotune, "a.json", "b.json")
    assert "A's pick on B: threads=128 fails there (wrong_result)" in told
    assert "B's pick on A: threads=64 was never measured there, so its cost is unknown." in told


def test_a_stored_result_does_not_claim_that_a_loser_was_never_measured(autotune, save, tmp_path):
    save("a.json", {64: 150, 128: 100, 256: 125}, "--results=tuning")
    save("b.json", {64: 50, 128: 60, 256: 80})
    (stored,) = (tmp_path / "tuning" / "scale").glob("*.json")
    assert "threads=64 is not among the finalists that A keeps" in compare(
        autotune, stored, "b.json"
    )


def test_times_at_different_sizes_are_not_compared(autotune, save, tmp_path):
    save("a.json", {64: 150, 128: 100, 256: 125})
    save("b.json", {64: 50, 128: 60, 256: 80}, n=1024)
    told = compare(autotune, "a.json", "b.json")
    assert "A at n=4096, B at n=1024: the sizes differ" in told
    assert "A's pick on B: threads=128 takes" in told
    assert "speed" not in told

    both = json.loads((tmp_path / "a.json").read_text())["results"]
    edit(tmp_path / "b.json", lambda result: result["results"].extend(both))
    told = compare(autotune, "a.json", "b.json")
    assert "n=4096 - A picks threads=128" in told
    assert "Only in B - n=1024: B picks threads=64" in told


def test_parameters_are_matched_by_name(autotune, tmp_path):
    recordings = {
        "a": "x,y,time_us\n1,2,100\n2,1,200\n",
        "swapped": "y,x,time_us\n1,2,100\n2,1,130\n",
        "more": "x,y,z,time_us\n1,2,1,190\n1,2,2,140\n2,1,1,100\n",
        "other": "w,time_us\n1,100\n",
    }
    for name, rows in recordings.items():
        (tmp_path / f"{name}.csv").write_text(rows)
        autotune("--replay", f"{name}.csv", "--json", name)
    assert "x=1 y=2 takes 130.0 µs there, 30.0% more" in compare(autotune, "a", "swapped")
    told = compare(autotune, "a", "more")
    assert "x=1 y=2 itself was not measured there" in told
    assert "shared ones, x=1 y=2 z=2, takes 140.0 µs there, 40.0% more" in told
    assert "share no parameter" in compare(autotune, "a", "other")
    assert "The kernels' names differ: a in A, other in B." in compare(autotune, "a", "other")


def test_a_result_without_a_pick_can_be_compared(autotune, save, spec, record):
    save("a.json", {64: 150, 128: 100, 256: 125})
    broken = record({64: "crashed", 128: "crashed", 256: "crashed"})
    autotune(spec, "--replay", broken, "--json", "b.json", status=1)
    told = compare(autotune, "a.json", "b.json")
    assert "B has no pick." in told
    assert "fails there (crashed)" in told


def test_names_cannot_drive_the_terminal(autotune, save, tmp_path):
    save("a.json", {64: 150, 128: 100, 256: 125})
    path = tmp_path / "a.json"
    path.write_text(path.read_text().replace('"threads"', '"\\u001b[2J"'))
    for files in (["a.json"], ["a.json", "a.json"]):
        shown = autotune("report", *files).stdout
        assert "[2J" in shown and "\x1b" not in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.json"], "missing.json"),
        (["a.json", "scale.yaml"], "not valid JSON"),
        (["a.json", "--csv", "a.json"], "would overwrite"),
        (["a.json", "a.json", "--json", "-"], "run it for each file"),
        (["a.json", "a.json", "--all"], "run it for each file"),
    ],
)
def test_a_wrong_call_is_refused(autotune, save, arguments, message):
    save("a.json", {128: 100, 256: 125})
    assert message in autotune("report", *arguments, status=2).stderr


@pytest.mark.parametrize("text", ["source: scale.cu", '{"name": "a package"}'])
def test_a_file_that_is_no_result_is_not_called_damaged(autotune, tmp_path, text):
    (tmp_path / "other").write_text(text)
    message = autotune("report", "other", status=2).stderr
    assert "give what --json wrote" in message and "delete" not in message


def test_a_recording_carries_the_limits_of_its_gpu(autotune, save, record):
    limits = {"peak_dram_gbs": 3352, "l2_bytes": 52428800}
    save("a.json", {128: 100, 256: 125}, "--record=again.csv", **limits)
    assert limits.items() <= autotune.tune("--replay", "again.csv")["device"].items()
    bad = record({128: 100}, peak_dram_gbs="3 TB/s")
    assert "must be a whole number" in autotune("--replay", bad, status=2).stderr
