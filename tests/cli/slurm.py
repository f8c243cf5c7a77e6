"""A Slurm cluster of one node, on loopback, with all its files in one temporary folder."""

import getpass
import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from program import wait_until

PATH = os.environ["PATH"] + ":/usr/sbin"
CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName={host} NodeAddr={address} CPUs=4
PartitionName=all Nodes={host} Default=YES State=UP
"""


def own_address():
    """Slurm's daemons listen either everywhere or at the address of the machine's name."""
    return socket.gethostbyname(socket.gethostname())


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


@contextmanager
def daemon(environment, *command):
    with subprocess.Popen(command, env=environment) as process:
        try:
            yield
        finally:
            process.terminate()


@contextmanager
def cluster():
    """Yields the variables that point Slurm's commands at it."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(os.urandom(128))
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(
                host=socket.gethostname().partition(".")[0],
                address=own_address(),
                ports=free_ports(),
                user=getpass.getuser(),
                folder=folder,
            )
        )
        variables = {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": PATH}
        files = [f"--{name}-file={folder}/{name}" for name in ("key", "pid", "seed")]
        stack.enter_context(daemon(variables, "munged", "-F", f"--socket={folder}/munge", *files))
        wait_until((folder / "munge").exists)
        stack.enter_context(daemon(variables, "slurmctld", "-D"))
        stack.enter_context(daemon(variables, "slurmd", "-D"))
        state = ["sinfo", "--noheader", "--format=%t"]
        wait_until(
            lambda: (
                subprocess.run(state, env=variables, capture_output=True, check=False).stdout
                == b"idle\n"
            )
        )
        yield variables
