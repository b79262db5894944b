"""A Slurm cluster of one node on the loopback interface, with its own configuration, ports and state."""
import contextlib
import getpass
import os
import socket
import subprocess
import time

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=2
MailProg=/bin/true
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 State=UNKNOWN
PartitionName=test Nodes=ALL Default=YES State=UP
"""


def wait_until(condition, what):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.2)


def free_ports():
    with socket.socket() as first, socket.socket() as second:
        first.bind(("127.0.0.1", 0))
        second.bind(("127.0.0.1", 0))
        return first.getsockname()[1], second.getsockname()[1]


def ask(env, *command):
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120).stdout.strip()


@contextlib.contextmanager
def daemon(name, env, folder):
    with open(folder / f"{name}.log", "w") as log:
        process = subprocess.Popen([name, "-D"], env=env, cwd=folder, stdout=log, stderr=log)
    try:
        yield
    finally:
        process.terminate()
        try:
            process.wait(timeout=30)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


@contextlib.contextmanager
def cluster(folder):
    """Yields the environment in which Slurm's commands reach this cluster and no other."""
    for name in ("state", "spool"):
        (folder / name).mkdir()
    controller_port, node_port = free_ports()
    (folder / "slurm.conf").write_text(CONFIGURATION.format(
        host=socket.gethostname().split(".")[0], user=getpass.getuser(), folder=folder,
        controller_port=controller_port, node_port=node_port))
    env = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM", "SBATCH"))}
    env.update(SLURM_CONF=str(folder / "slurm.conf"), PATH=env["PATH"] + ":/usr/sbin")
    with daemon("slurmctld", env, folder), daemon("slurmd", env, folder):
        wait_until(lambda: ask(env, "sinfo", "--noheader", "--format=%T") == "idle",
                   f"the node; see {folder}")
        try:
            yield env
        finally:
            ask(env, "scancel", "--partition=test")
            wait_until(lambda: not ask(env, "squeue", "--noheader"), "the jobs to end")
