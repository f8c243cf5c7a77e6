"""The command line itself: help, and what a wrong call is told."""

import re
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[2] / "docs" / "command-line.md"


def commands(autotune):
    section = autotune("--help").stdout.split("Commands")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", section, re.MULTILINE)


def test_the_version_is_one_line(autotune):
    assert re.fullmatch(r"autotune \d+\.\d+\.\d+\n", autotune("--version").stdout)


def test_each_command_shows_only_its_own_options(autotune):
    assert "--arch" in autotune("check", "--help").stdout
    assert "--budget" not in autotune("check", "-h").stdout
    assert "--budget" in autotune("tune", "sumMatrix", "--help").stdout


def test_the_usage_of_capture_puts_its_options_where_the_program_does_not_get_them(autotune):
    usage = autotune("capture", "--help").stdout.splitlines()[0]
    assert usage == "Usage: autotune capture [options] -- PROGRAM [ARGS]"


def test_the_manual_covers_every_command_and_option(autotune):
    manual = MANUAL.read_text()
    offered = set()
    for command in commands(autotune):
        text = autotune(command, "--help").stdout
        assert text.startswith(f"Usage: autotune {command}")
        assert max(map(len, text.splitlines())) <= 100
        assert f"autotune {command}" in manual
        offered |= set(re.findall(r"--[a-z-]+", text))
    assert "--seed" in offered
    assert set(re.findall(r"`(?:-\w, )?(--[a-z-]+)", manual)) == offered


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name a built-in kernel or a spec file"),
        ("lsit", "unknown command 'lsit'; did you mean 'list'?"),
        ("summatrx", "did you mean 'sumMatrix'?"),
        ("sumMatrix extra", "unexpected argument 'extra'"),
        ("list extra", "unexpected argument 'extra'; usage: autotune list\n"),
        ("init a.cu", "usage: autotune init FILE.cu KERNEL"),
        ("sumMatrix --budgte=3", "unknown option '--budgte'; did you mean '--budget'?"),
        ("sumMatrix -seed 3", "did you mean '--seed'?"),
        ("sumMatrix --top 3", "'tune' has no option '--top'"),
        ("check sumMatrix --seed 1", "'check' has no option '--seed'"),
        ("sumMatrix --json", "--json needs a value: --json FILE"),
        ("sumMatrix --json --all", "--json needs a value"),
        ("sumMatrix --json=", "--json needs a value"),
        ("sumMatrix --cache", "--cache cold|warm"),
        ("sumMatrix --all=yes", "--all takes no value"),
        ("sumMatrix --cache wram", "did you mean 'warm'?"),
        ("sumMatrix --counters some", "choose from: auto, all, off"),
        ("probe --device all", "--device takes one GPU"),
        ("sumMatrix --device 0,,1", "a list such as 0,2"),
        ("sumMatrix --seed 4294967296", "from 0 to 4294967295"),
        ("-- --all", "'--all'"),
    ],
)
def test_a_wrong_call_is_told_the_way_out(autotune, arguments, message):
    run = autotune(*arguments.split(), status=2)
    assert run.stderr.startswith("autotune: error: ")
    assert message in run.stderr
    assert run.stdout == ""


@pytest.mark.parametrize(
    ("option", "values"),
    [
        ("--budget", ["0", "-1", "1.5", "1e3", "3x", " 3", "0x10", "9" * 30]),
        ("--device", ["-1", "first"]),
        ("--margin", ["0", "-1", "101", "nan", "1%", "1,5", "."]),
        ("--time", ["0", "inf", "1e999", "5s"]),
    ],
)
def test_numbers_are_strict(autotune, option, values):
    for value in values:
        stderr = autotune("sumMatrix", option, value, status=2).stderr
        assert f"{option} takes a" in stderr
        assert f"not '{value}'" in stderr


def test_control_characters_do_not_reach_the_terminal(autotune):
    stderr = autotune("sumMatrix", "--cache", "\x1b[2J\u009b", status=2).stderr
    assert r"'\x1b[2J\u009b'" in stderr
