"""Builds a CMake project against the installed package, as a user would."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]


def run(*command, succeeds=True, **options):
    """Asserts whether the command succeeds, and returns all that it printed."""
    done = subprocess.run(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
        **options,
    )
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


def installed_prefix(directory):
    """The prefix of $AUTOTUNE. A build tree is first installed under `directory`, and moved."""
    home = Path(os.environ["AUTOTUNE"]).resolve().parent
    if not (home / "cmake_install.cmake").exists():
        return home.parent
    run("cmake", "--install", home, "--prefix", directory / "staged")
    return (directory / "staged").rename(directory / "moved prefix")


class Project:
    def __init__(self, source, binary, prefix, environment):
        self.source = source
        self.binary = binary
        self.prefix = prefix
        self.environment = environment

    def configure(self, *arguments, **options):
        places = ["-S", self.source, "-B", self.binary, f"-DCMAKE_PREFIX_PATH={self.prefix}"]
        return run("cmake", *places, *arguments, env=self.environment, **options)

    def build(self, *arguments, **options):
        return run(
            "cmake", "--build", self.binary, "-j4", *arguments, env=self.environment, **options
        )

    def is_up_to_date(self, *arguments):
        """Builds, and tells whether that neither ran autotune, compiled nor linked."""
        log = self.build(*arguments)
        steps = ("Finding the launch", "Updating", "Building", "Linking", "Configuring done")
        return not any(step in log for step in steps)

    def header(self, name):
        """The text of the first target's header."""
        return min(self.binary.rglob(f"include/{name}_tuned.h")).read_text()
