"""A private Slurm: two nodes on loopback, with its own configuration, key, ports and state."""

import getpass
import ipaddress
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

NODES = "node1", "node2"
CONFIG = """\
ClusterName=kcat
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/completed
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MaxArraySize=3
NodeName=node1 NodeHostname={host} NodeAddr={address} Port={ports[1]} CPUs=1
NodeName=node2 NodeHostname={host} NodeAddr={address} Port={ports[2]} CPUs=1
PartitionName=test Nodes=ALL Default=YES State=UP
"""


class Slurm:
    def __init__(self, folder):
        self.folder = folder
        foreign = "KCAT_", "SLURM", "SBATCH_", "SQUEUE_", "SCANCEL_", "SINFO_"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(foreign)}
        self.env["SLURM_CONF"] = str(folder / "slurm.conf")
        self.env["PATH"] += f"{os.pathsep}/usr/sbin"

    def call(self, *words):
        return subprocess.run(words, env=self.env, capture_output=True, text=True).stdout.strip()

    def completed(self):
        """Slurm's own record of each task that has ended."""
        lines = (self.folder / "completed").read_text().splitlines()
        return [dict(word.partition("=")[::2] for word in line.split()) for line in lines]

    def until(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            if time.monotonic() > deadline:
                logs = (path.read_text()[-1500:] for path in sorted(self.folder.glob("*.log")))
                pytest.fail("timed out; the daemons' logs end:\n" + "\n".join(logs))
            time.sleep(0.1)
        return value

    def start(self, stack):
        """Everything that starts is stopped when `stack` closes."""
        folder, host = self.folder, socket.gethostname()
        for program in "munged", "slurmctld", "slurmd", "sbatch":
            if not shutil.which(program, path=self.env["PATH"]):
                pytest.fail(f"no {program}: apt-get install slurm-wlm munge")
        # The daemons listen either everywhere, or on what the host's name resolves to.
        address = socket.gethostbyname(host)
        if not ipaddress.ip_address(address).is_loopback:
            pytest.fail(f"{host} is {address}; give it a loopback address in /etc/hosts")
        with ExitStack() as held:
            sockets = [held.enter_context(socket.create_server((address, 0))) for _ in range(3)]
            ports = [bound.getsockname()[1] for bound in sockets]
        (folder / "slurm.conf").write_text(
            CONFIG.format(
                host=host.split(".")[0],
                address=address,
                ports=ports,
                user=getpass.getuser(),
                folder=folder,
            )
        )
        for name in "state", *NODES:
            (folder / name).mkdir()
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(secrets.token_bytes(128))

        files = (f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed"))
        self._daemon(stack, "munged", "-F", f"--socket={folder}/munge.socket", *files)
        self.until((folder / "munge.socket").exists, 20)
        self._daemon(stack, "slurmctld", "-D")
        for node in NODES:
            self._daemon(stack, "slurmd", "-D", "-N", node)
        self.until(lambda: self.call("sinfo", "-hN", "-o%t").split() == ["idle"] * 2, 60)
        stack.callback(self._drain)

    def _daemon(self, stack, *words):
        log = stack.enter_context((self.folder / f"{words[0]}.log").open("a"))
        # In its own session, Ctrl-C leaves it up until the jobs are cancelled.
        process = subprocess.Popen(
            words, env=self.env, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
        )
        stack.enter_context(process)
        stack.callback(process.terminate)

    def _drain(self):
        self.call("scancel", "--partition=test")
        self.until(lambda: not self.call("squeue", "-h"))


@pytest.fixture(scope="session")
def slurm():
    with ExitStack() as stack:
        # Not pytest's folder: munge wants a short path, that everyone can search, for its socket.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kcat-slurm-")))
        folder.chmod(0o755)
        cluster = Slurm(folder)
        cluster.start(stack)
        yield cluster
