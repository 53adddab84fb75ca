"""The workload of many conversations at once in `ambit serve`. No other agent takes part."""

from __future__ import annotations

import contextlib
import json
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from urllib.request import Request, urlopen

import runner
import scripts
from agents import KEY, Agent, Site
from checks import UnverifiedError
from metrics import Metrics
from protocols import MODEL, Json
from repositories import git
from server import ScriptedServer

CONVERSATIONS = 10
_TOKEN = "a-token-for-the-benchmark-only-0"


class _Conversation:
    """One repository, and the model that reads it."""

    def __init__(self, agent: Agent, site: Site, go_source: Path) -> None:
        self.workspace = site.workspace
        self.answered = threading.Event()
        self._protocol = agent.protocol
        self._script = scripts.long(agent, site, go_source)
        self.model = ScriptedServer(agent.protocol, self._script.turns, False, self._on_turn)

    def _on_turn(self, index: int) -> None:
        if index == len(self._script.steps):
            self.answered.set()

    def verify(self) -> None:
        for index, step in enumerate(self._script.steps):
            request = json.loads(self.model.main[index + 1].body)
            if step.needs not in (self._protocol.result(request, index) or ""):
                raise UnverifiedError(f"read {index + 1} lacks {step.needs!r}")


@contextlib.contextmanager
def serve(agent: Agent, site: Site) -> Iterator[tuple[str, int]]:
    """Run `ambit serve`, and give its origin and process ID."""
    env = runner.environment(site) | {"AMBIT_HOME": str(site.home / "ambit"), "AMBIT_API_KEY": KEY,
                                      "AMBIT_TOKEN": _TOKEN, "AMBIT_DISCOVER": ""}
    server = subprocess.Popen([agent.program, "serve", "--listen", "127.0.0.1:0"], env=env,
                              cwd=site.workspace, stdin=subprocess.DEVNULL, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        link = urlsplit(server.stdout.readline() if server.stdout else "")
        if not link.netloc:
            raise UnverifiedError("ambit serve printed no link")
        yield f"http://{link.netloc}", server.pid
        server.terminate()
        server.wait()
    finally:
        runner.end_agent_processes()


def call(origin: str, method: str, path: str, body: Json | bytes | None = None) -> bytes:
    """A body of bytes holds lines of JSON."""
    kind = "application/x-ndjson" if isinstance(body, bytes) else "application/json"
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    headers = {"Authorization": f"Bearer {_TOKEN}", "Content-Type": kind}
    with urlopen(Request(f"{origin}/api/v1{path}", data, headers, method=method)) as response:
        return bytes(response.read())


def _converse(origin: str, conversations: list[_Conversation], timeout: int) -> float:
    """Start them all, and return the seconds until the last one asks for its final reply."""
    for each in conversations:
        query = urlencode({"workspace": each.workspace})
        call(origin, "PUT", f"/workspaces/trust?{query}", {"approval": "auto"})
    started = time.perf_counter()
    for each in conversations:
        settings = {"provider": "responses", "base_url": f"{each.model.url}/v1", "model": MODEL}
        call(origin, "POST", "/conversations", {
            "workspace": str(each.workspace), "settings": settings,
            "message": {"text": runner.PROMPT}})
    for each in conversations:
        if not each.answered.wait(started + timeout - time.perf_counter()):
            raise UnverifiedError(f"timed out after {len(each.model.main)} requests")
    return time.perf_counter() - started


def run(agent: Agent, site: Site, go_source: Path, scale: int, timeout: int) -> Metrics:
    """Each conversation gets its own clone of the site's workspace."""
    conversations = []
    for i in range(CONVERSATIONS * scale):
        clone = site.workspace.with_name(f"clone{i}")
        if not clone.exists():
            git(site.workspace, "clone", "--quiet", ".", str(clone))
        conversations.append(_Conversation(agent, Site(site.home, clone), go_source))
    try:
        with serve(agent, site) as (origin, pid):
            wall = _converse(origin, conversations, timeout)
            status = Path(f"/proc/{pid}/status").read_text()
    finally:
        for each in conversations:
            each.model.close()
    for each in conversations:
        each.verify()
    peak_kib = int(status.split("VmHWM:")[1].split()[0])
    return {"wall_ms": wall * 1000, "peak_rss_mib": peak_kib / 1024}
