"""Measure the overhead of coding agents against a scripted model server."""

from __future__ import annotations

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path
from statistics import median

import agents
import checks
import debugging
import installation
import runner
from agents import Agent, Site
from protocols import Json
from repositories import Sources
from workloads import WORKLOADS, Settings

HERE = Path(__file__).resolve().parent
CACHE = HERE.parent / ".cache/bench"
PEERS = CACHE / "peers"
TEST_LOGS = CACHE / "test-logs"


def _names(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(text.split(",")))
        if not set(names) <= set(known):
            raise argparse.ArgumentTypeError(f"choose from {','.join(known)}")
        return names
    return parse


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    add = parser.add_argument
    add("--agents", type=_names(agents.ADAPTERS), default="ambit,codex,pi,crush",
        help=f"from {','.join(agents.ADAPTERS)}; default: %(default)s")
    add("--workloads", type=_names(WORKLOADS), default=",".join(WORKLOADS),
        help="default: %(default)s")
    add("--repeats", type=_positive, default=5, help="of a timed workload; default: %(default)s")
    add("--scale", type=_positive, default=1,
        help="multiplies the size of task, long and serve; default: %(default)s")
    add("--timeout", type=_positive, default=300, help="seconds per run; default: %(default)s")
    add("--ambit", type=_existing, metavar="FILE", default=str(HERE.parent / "bin/ambit"),
        help="default: bin/ambit")
    add("--json", action="store_true", help="print JSON, with every sample, instead of Markdown")
    add("--inside", type=_existing, metavar="GO_SOURCE", help=argparse.SUPPRESS)
    return parser.parse_args()


def set_up(options: argparse.Namespace) -> Path:
    """Do all that needs the network or Go, and return where Go's source is."""
    for tool in ("bwrap", "git", "rg", "go", "npm"):
        if not shutil.which(tool):
            sys.exit(f"bench: {tool} is not on PATH")
    installation.install(options.agents, PEERS)
    goroot = subprocess.check_output(["go", "env", "GOROOT"], text=True).strip()
    go_source = Path(goroot, "src").resolve()
    if not all(WORKLOADS[name].timed for name in options.workloads):
        for session in (debugging.five_faults, debugging.one_fault):
            debugging.record_logs(session(go_source), TEST_LOGS)
    return go_source


def enter_namespace(options: argparse.Namespace, go_source: Path) -> int:
    """Run this program again, isolated, with every path made absolute."""
    argv = [sys.executable, "-B", str(HERE), f"--inside={go_source}", f"--ambit={options.ambit}",
            "--agents", ",".join(options.agents), "--workloads", ",".join(options.workloads),
            f"--repeats={options.repeats}", f"--scale={options.scale}",
            f"--timeout={options.timeout}", *(["--json"] if options.json else [])]
    search = [PEERS / "conda/bin"]
    search += [Path(found).parent for found in map(shutil.which, ("node", "git", "rg")) if found]
    search += map(Path, os.defpath.split(os.pathsep))
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        return runner.isolated(argv, Path(scratch), [HERE, CACHE, go_source, options.ambit],
                               list(dict.fromkeys(search)))


def describe(agent: Agent, scratch: Path) -> Json:
    if agent.package:
        version = installation.package_version(PEERS, agent.package)
    else:
        env = runner.environment(Site(scratch / "version", scratch))
        output = subprocess.run([agent.program, "--version"], env=env, capture_output=True,
                                text=True, timeout=30, check=False).stdout
        version = match[0] if (match := re.search(r"\d+\.\d+\S*", output)) else "unknown"
    return {"version": version, "api": type(agent.protocol).__name__,
            "installed_mib": installation.installed_bytes(agent, PEERS) / 2**20}


def measure(name: str, found: list[Agent], options: argparse.Namespace, scratch: Path) -> Json:
    workload = WORKLOADS[name]
    settings = Settings(options.inside, options.scale, options.timeout)
    workspace = scratch / name / "workspace"
    workspace.parent.mkdir()
    workload.repository(workspace, Sources(options.inside, TEST_LOGS), options.scale)
    os.sync()  # keep the write-back of that copy out of the timings
    found = [agent for agent in found if isinstance(agent, workload.takes)]
    results: Json = {agent.name: {"samples": []} for agent in found}
    rounds = range(options.repeats + 1) if workload.timed else [1]  # round 0 is the warm-up
    for repeat in rounds:
        for agent in found:
            result = results[agent.name]
            if "error" in result:
                continue
            site = Site(scratch / name / agent.name, workspace)
            load = os.getloadavg()[0]
            print(f"{name} {agent.name} {repeat or 'warm-up'}", file=sys.stderr)
            try:
                sample = (workload if repeat else WORKLOADS["hello"]).run(agent, site, settings)
            except checks.UnverifiedError as error:
                result["error"] = str(error)
                print(f"{name} {agent.name}: {error}", file=sys.stderr)
                continue
            if repeat:
                result["samples"].append({**sample.metrics, "load": load})
                result["missing_lines"] = sample.missing_lines
            else:
                result["warm_up_wall_ms"] = sample.metrics["wall_ms"]
    for result in results.values():
        if "error" not in result:
            samples = result["samples"]
            result["median"] = {key: median(s[key] for s in samples) for key in samples[0]}
    return results


def _table(title: str, rows: dict[str, Json]) -> list[str]:
    def cell(value: object) -> str:
        if not isinstance(value, (int, float)):
            return str(value)
        return f"{value:.1f}" if isinstance(value, float) and value < 10 else f"{value:,.0f}"

    lines = ["", f"## {title}", ""]
    if rows:
        columns = list(dict.fromkeys(column for row in rows.values() for column in row))
        table = [["agent", *(column.replace("_", " ") for column in columns)],
                 ["---", *("---:" for _ in columns)],
                 *([name, *(cell(row.get(c, "")) for c in columns)] for name, row in rows.items())]
        lines += [f"| {' | '.join(row)} |" for row in table]
    return lines


def markdown(report: Json) -> str:
    lines = [f"Times are medians of {report['repeats']} runs on {report['machine']}."]
    lines += [f"Skipped {name}: not found." for name in report["skipped"]]
    lines += _table("agents", report["agents"])
    for name, results in report["workloads"].items():
        lines += _table(name, {a: r["median"] for a, r in results.items() if "median" in r})
        lines += [f"\n{a} failed: {r['error']}" for a, r in results.items() if "error" in r]
        lines += [f"\n{a}: {line}" for a, r in results.items()
                  for line in r.get("missing_lines", [])]
    return "\n".join(lines)


def main() -> int:
    options = parse_options()
    if not options.inside:
        return enter_namespace(options, set_up(options))
    scratch = Path.cwd()
    located = {name: installation.find(name, PEERS, options.ambit) for name in options.agents}
    found = [agent for agent in located.values() if agent]
    report: Json = {
        "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        "repeats": options.repeats,
        "scale": options.scale,
        "skipped": [name for name, agent in located.items() if not agent],
        "agents": {agent.name: describe(agent, scratch) for agent in found},
        "workloads": {name: measure(name, found, options, scratch)
                      for name in options.workloads if found},
    }
    print(json.dumps(report, indent=2) if options.json else markdown(report))
    failed = any("error" in r for rs in report["workloads"].values() for r in rs.values())
    return int(failed or not found)


if __name__ == "__main__":
    sys.exit(main())
