"""A Slurm of one node, as plain processes on loopback, with a munge of its own."""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from folders import wait_for

PATH = os.environ["PATH"] + ":/usr/sbin"
IS_INSTALLED = all(shutil.which(name, path=PATH) for name in ("munged", "slurmctld", "slurmd"))

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={home}/munge.socket,cred_expire=5
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
GresTypes=gpu
NodeName=node NodeHostname={host} NodeAddr={address} CPUs=8 RealMemory=16000 Gres=gpu:4
PartitionName=usual Nodes=node Default=YES State=UP
PartitionName=spare Nodes=node State=UP
"""


def own_address():
    return socket.gethostbyname(socket.gethostname())


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for own in sockets:
            own.bind(("127.0.0.1", 0))
        return [own.getsockname()[1] for own in sockets]


class Slurm:
    def __init__(self, home):
        own = {k: v for k, v in os.environ.items() if not k.startswith(("SLURM", "SBATCH"))}
        self.env = own | {"SLURM_CONF": str(home / "slurm.conf"), "PATH": PATH}

    def __call__(self, *command, check=True, **options):
        done = subprocess.run(
            list(map(str, command)), env=self.env, capture_output=True, text=True, **options
        )
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout

    def wait_until_idle(self):
        wait_for(lambda: not self("squeue", "--noheader"), "the queue to empty")


@contextlib.contextmanager
def running_slurm():
    with contextlib.ExitStack() as stack:
        # A socket's path must be short, which pytest's own folders are not.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        slurm = Slurm(home)
        log = stack.enter_context((home / "log").open("w"))

        def start(*command):
            daemon = subprocess.Popen(command, env=slurm.env, stdout=log, stderr=log)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)

        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "munge.key").chmod(0o600)
        files = ("key-file", "munge.key"), ("socket", "munge.socket"), ("pid-file", "munge.pid")
        files += (("seed-file", "munge.seed"),)
        start("munged", "--foreground", "--force", *(f"--{k}={home / v}" for k, v in files))
        wait_for((home / "munge.socket").exists, "munge")

        host = socket.gethostname().split(".")[0]
        text = CONFIGURATION.format(
            home=home, host=host, address=own_address(), ports=free_ports(2), user=getpass.getuser()
        )
        (home / "slurm.conf").write_text(text)
        # Slurm counts only GPUs that have a device file. Nothing opens these.
        (home / "gres.conf").write_text(
            "".join(f"Name=gpu File=/dev/{name}\n" for name in ("null", "zero", "full", "urandom"))
        )
        for name in ("state", "spool"):
            (home / name).mkdir()
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "node")
        try:
            wait_for(lambda: "idle" in slurm("sinfo", check=False), "the node", 60)
            yield slurm
        finally:
            slurm("scancel", "--me", check=False)
            print((home / "log").read_text()[-3000:])
            slurm.wait_until_idle()
