"""Isolation, and running and measuring one agent process tree."""

from __future__ import annotations

import contextlib
import os
import resource
import shutil
import signal
import socket
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from agents import Agent, Site
from protocols import Turn
from server import Exchange, ScriptedServer

PROMPT = "Carry out the benchmark task."
_SAMPLE_SECONDS = 0.02
_FORKED_WITHOUT_EXEC = 0x40  # PF_FORKNOEXEC


def isolated(argv: list[str], scratch: Path, inputs: list[Path], path: list[Path]) -> int:
    """Run `argv` as process 1 with loopback only, writing nowhere but in `scratch`."""
    command = ["bwrap", "--unshare-net", "--unshare-pid", "--unshare-ipc", "--as-pid-1",
               "--die-with-parent", "--new-session", "--ro-bind", "/", "/", "--dev", "/dev",
               "--proc", "/proc", "--tmpfs", "/run", "--tmpfs", "/tmp"]
    for source in inputs:
        command += ["--ro-bind", str(source), str(source)]
    command += ["--bind", str(scratch), str(scratch), "--chdir", str(scratch), "--clearenv",
                "--setenv", "HOME", str(scratch),
                "--setenv", "PATH", os.pathsep.join(map(str, path))]
    return subprocess.run([*command, *argv], stdin=subprocess.DEVNULL, check=False).returncode


def _require_isolation() -> None:
    if os.getpid() != 1 or [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise RuntimeError("agents may only run inside the private namespace")


def environment(site: Site) -> dict[str, str]:
    _require_isolation()
    temp = site.home / "tmp"
    temp.mkdir(parents=True, exist_ok=True)
    return {"HOME": str(site.home), "TMPDIR": str(temp), "PWD": str(site.workspace),
            "PATH": os.environ["PATH"], "SHELL": shutil.which("bash") or "sh",
            "LANG": "C.UTF-8", "TERM": "dumb", "NO_COLOR": "1", "DO_NOT_TRACK": "1"}


def agent_pids() -> list[int]:
    """The namespace holds this program, as process 1, and what it started: nothing else."""
    names = (entry.name for entry in Path("/proc").iterdir())
    return [int(name) for name in names if name.isdigit() and name != "1"]


def end_agent_processes() -> None:
    _require_isolation()
    while pids := agent_pids():
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            os.wait()


def resident_kib() -> tuple[int, int]:
    """The summed RSS of the agent's processes, and the greatest high-water mark among them."""
    total = highest = 0
    for pid in agent_pids():
        with contextlib.suppress(OSError, IndexError):  # it has just exited
            flags = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[6])
            if flags & _FORKED_WITHOUT_EXEC:  # its pages are still its parent's
                continue
            status = Path(f"/proc/{pid}/status").read_bytes()
            total += int(status.split(b"VmRSS:")[1].split(None, 1)[0])
            highest = max(highest, int(status.split(b"VmHWM:")[1].split(None, 1)[0]))
    return total, highest


def cpu_seconds() -> float:
    """The CPU time of the agent's processes so far, and of the children that they waited for."""
    total = 0.0
    for pid in agent_pids():
        with contextlib.suppress(OSError):  # it has just exited
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            total += (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
            total += time.clock_gettime(~pid << 3 | 2)  # as clock_getcpuclockid, finer than ticks
    return total


class MemoryWatch:
    """The greater of the tree's summed RSS, sampled, and any one process's high-water mark."""

    def __init__(self) -> None:
        self.peak_kib = 0
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self) -> None:
        while not self._stopped.wait(_SAMPLE_SECONDS):
            self.sample()

    def sample(self) -> None:
        total, highest = resident_kib()
        with self._lock:
            self.peak_kib = max(self.peak_kib, total, highest)


@dataclass
class Run:
    started: float
    wall: float
    cpu: float
    peak_kib: int
    exit_code: int
    timed_out: bool
    stdout: str
    stderr: str
    main: list[Exchange]
    side: list[Exchange]


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_agent(agent: Agent, site: Site, turns: list[Turn], real_usage: bool, timeout: float) -> Run:
    env = environment(site)
    memory = MemoryWatch()

    def turn_requested(index: int) -> None:
        if index == len(turns) - 1:  # a short run can end between two periodic samples
            memory.sample()

    server = ScriptedServer(agent.protocol, turns, real_usage, turn_requested)
    args, extra_env = agent.launch(site, server.url, PROMPT)
    out_path, err_path = site.home / "stdout.log", site.home / "stderr.log"
    cpu_before = _children_cpu()
    try:
        with out_path.open("wb") as out, err_path.open("wb") as err:
            started = time.perf_counter()
            process = subprocess.Popen([str(agent.program), *args], cwd=site.workspace,
                                       env=env | extra_env, stdin=subprocess.DEVNULL,
                                       stdout=out, stderr=err, start_new_session=True)
            deadline = threading.Timer(timeout, process.kill)  # wait(timeout) would poll
            deadline.daemon = True
            deadline.start()
            exit_code = process.wait()
            wall = time.perf_counter() - started
            deadline.cancel()
    finally:
        memory.stop()
        end_agent_processes()
        server.close()
    return Run(started, wall, _children_cpu() - cpu_before, memory.peak_kib, exit_code,
               wall >= timeout, out_path.read_text(errors="replace"),
               err_path.read_text(errors="replace"), server.main, server.side)
