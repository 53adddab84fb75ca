"""A workload is a repository, and a way to take one sample of an agent in it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import checks
import interactive
import metrics
import repositories
import runner
import scripts
import serving
from agents import Agent, Ambit, Interactive, Site


@dataclass(frozen=True)
class Settings:
    go_source: Path
    scale: int
    timeout: int


@dataclass(frozen=True)
class Sample:
    metrics: metrics.Metrics
    missing_lines: list[str] = field(default_factory=list)


Repository = Callable[[Path, repositories.Sources, int], None]


@dataclass(frozen=True)
class Workload:
    repository: Repository
    run: Callable[[Agent, Site, Settings], Sample]
    timed: bool = True  # or else it counts bytes, and one run is enough
    takes: type = Agent


def _scripted(repository: Repository, script_for: Callable[[Agent, Site, Path], scripts.Script],
              figures: Callable[[Agent, runner.Run], metrics.Metrics],
              timed: bool = True) -> Workload:
    """A timed run fails on a missing line. One that counts bytes reports it, and has real usage."""
    def run(agent: Agent, site: Site, settings: Settings) -> Sample:
        repositories.git(site.workspace, "reset", "--quiet", "--hard")
        repositories.git(site.workspace, "clean", "-qfdx")
        script = script_for(agent, site, settings.go_source)
        done = runner.run_agent(agent, site, script.turns, not timed, settings.timeout)
        checks.verify(script, done)
        missing = checks.missing_lines(agent, script, done)
        if missing and timed:
            raise checks.UnverifiedError(missing[0])
        return Sample(figures(agent, done), missing)

    return Workload(repository, run, timed)


def _serve(agent: Agent, site: Site, settings: Settings) -> Sample:
    return Sample(serving.run(agent, site, settings.go_source, settings.scale, settings.timeout))


def _terminal(agent: Agent, site: Site, settings: Settings) -> Sample:
    return Sample(interactive.start_and_rest(agent, site, settings.timeout))


def _typing(agent: Agent, site: Site, settings: Settings) -> Sample:
    return Sample(interactive.type_while_streaming(agent, site, settings.timeout))


WORKLOADS = {
    "hello": _scripted(repositories.notes, scripts.hello, metrics.hello),
    "task": _scripted(repositories.go_source, scripts.task, metrics.task),
    "long": _scripted(repositories.notes, scripts.long, metrics.long),
    "stream": _scripted(repositories.notes, scripts.stream, metrics.stream),
    "serve": Workload(repositories.few_notes, _serve, takes=Ambit),
    "terminal": Workload(repositories.notes, _terminal, takes=Interactive),
    "typing": Workload(repositories.notes, _typing, takes=Ambit),
    "debug": _scripted(repositories.faulty_project, scripts.debug, metrics.sent, timed=False),
    "fix": _scripted(repositories.faulty_project, scripts.fix, metrics.sent, timed=False),
}
