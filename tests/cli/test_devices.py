"""`autotune devices`, and what the commands that need a GPU say when there is none."""

import fcntl
import shutil
from pathlib import Path

import pytest
from program import wait_until
from scripted import rule


@pytest.fixture
def lock(autotune):
    """The file by which processes take turns at the scripted GPU."""
    with (autotune.directory / "autotune-GPU-scripted.lock").open("w") as file:
        yield file


def test_it_says_whether_counters_can_be_read(autotune, gpu):
    assert "counters: can be read\n" in autotune("devices", env=gpu.environment([])).stdout
    refused = autotune("devices", env=gpu.environment([rule("refuse", "count")])).stdout
    assert "counters: cannot be read: the script refuses it\n" in refused


def test_a_gpu_that_a_run_holds_is_listed_and_left_alone(autotune, gpu, lock):
    fcntl.flock(lock, fcntl.LOCK_EX)
    stdout = autotune("devices", env=gpu.environment([])).stdout
    assert stdout.startswith("0: Scripted GPU (sm_90)")
    assert "counters: not tried: another autotune process" in stdout
    assert not gpu.events("wake", "begin", "count")


def test_it_holds_the_turn_while_it_tries_the_counters(autotune, gpu, lock):
    with autotune.start("devices", env=gpu.environment([rule("hang", "count")])) as process:
        try:
            wait_until(lambda: gpu.events("hang"))
            with pytest.raises(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        finally:
            process.kill()


@pytest.mark.parametrize("worker", [{}, {"AUTOTUNE_WORKER": "/bin/false"}])
@pytest.mark.parametrize(
    "command", ["devices", "probe", "sumMatrix", "sumMatrix --results=r", "sumMatrix --device=all"]
)
def test_only_a_command_that_takes_replay_is_pointed_to_it(autotune, command, worker):
    stderr = autotune(*command.split(), env=worker, status=3).stderr
    assert ("--replay" in stderr) == command.startswith("sumMatrix")


def test_the_toolkits_stub_is_not_taken_for_a_missing_driver(autotune):
    toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
    stub = next(toolkit.glob("lib*/stubs/libcuda.so"), None)
    if not stub:
        pytest.skip("this toolkit has no stub of the driver")
    (autotune.directory / "libcuda.so.1").symlink_to(stub)
    run = autotune("devices", env={"LD_LIBRARY_PATH": str(autotune.directory)}, status=3)
    assert "the toolkit's stub" in run.stderr
