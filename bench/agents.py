"""One adapter per agent: where it is, how to launch it, and what its tools are called."""

from __future__ import annotations

import json
import shlex
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from protocols import CHAT, GEMINI, MODEL, RESPONSES, Call, Json, Protocol

KEY = "dummy"
CONTEXT_WINDOW = 1_000_000
MAX_OUTPUT = 100_000

Launch = tuple[list[str], dict[str, str]]  # arguments after the program, extra environment


@dataclass(frozen=True)
class Site:
    """The scratch directories of a run."""

    home: Path
    workspace: Path


def _write(path: Path, content: str | Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def _window(lines: range | None, first: int = 1) -> Json:
    """The arguments for a part of a file, for a tool whose first line has the number `first`."""
    return {"offset": lines.start - 1 + first, "limit": len(lines)} if lines else {}


class Agent(ABC):
    """Tool methods take absolute paths inside the workspace."""

    name: str
    protocol: Protocol
    package = ""  # npm package, if it is one
    version = ""  # of that package
    location = ""  # glob for the program, relative to the peers directory

    def __init__(self, program: Path) -> None:
        self.program = program

    @abstractmethod
    def launch(self, site: Site, url: str, prompt: str) -> Launch:
        """Write the configuration and say how to run headless with auto-approval."""

    def read(self, site: Site, path: Path, lines: range | None = None) -> Call:
        """Read the whole file, or those lines, counted from 1."""
        if lines:
            return self.command(["sed", "-n", f"{lines[0]},{lines[-1]}p", str(path)])
        return self.command(["cat", str(path)])

    @abstractmethod
    def edit(self, site: Site, path: Path, old: str, new: str) -> Call:
        """Replace the whole line `old`, which occurs once, with `new`."""

    @abstractmethod
    def command(self, argv: list[str]) -> Call:
        """Run a program in the workspace."""

    def search(self, pattern: str) -> Call:
        return self.command(["rg", "-n", pattern, "."])


class Interactive(Agent):
    """An agent whose terminal interface is measured too."""

    @abstractmethod
    def converse(self, site: Site, url: str) -> Launch:
        """Write the configuration and say how to start a conversation in a trusted folder."""


class Ambit(Interactive):
    name, protocol = "ambit", RESPONSES

    def launch(self, site: Site, url: str, prompt: str) -> Launch:
        args, env = self.converse(site, url)
        return [*args, prompt], env

    def converse(self, site: Site, url: str) -> Launch:
        args = ["run", "--workspace", str(site.workspace), "--trust", "--approve", "auto",
                "--provider", "responses", "--base-url", f"{url}/v1", "--model", MODEL,
                "--max-steps", "10000"]
        return args, {"AMBIT_HOME": str(site.home / "ambit"), "AMBIT_API_KEY": KEY,
                      "AMBIT_DISCOVER": ""}

    def read(self, site: Site, path: Path, lines: range | None = None) -> Call:
        return Call("read_file", {"path": str(path.relative_to(site.workspace)), **_window(lines)})

    def edit(self, site: Site, path: Path, old: str, new: str) -> Call:
        return Call("edit_file", {"path": str(path.relative_to(site.workspace)),
                                  "edits": [{"old": old, "new": new}]})

    def command(self, argv: list[str]) -> Call:
        return Call("run_command", {"argv": argv})

    def search(self, pattern: str) -> Call:
        return Call("search", {"pattern": pattern})


class Codex(Interactive):
    """Gives a model it does not know no file tools: all goes through its sandboxed shell."""

    name, protocol = "codex", RESPONSES
    package, version = "@openai/codex", "0.177.3"
    location = "node_modules/.bin/codex"
    sandbox = "workspace-write"

    def launch(self, site: Site, url: str, prompt: str) -> Launch:
        args, env = self.converse(site, url)
        return ["exec", *args, prompt], env

    def converse(self, site: Site, url: str) -> Launch:
        _write(site.home / ".codex/config.toml", f"""\
model = "{MODEL}"
model_provider = "bench"
model_context_window = {CONTEXT_WINDOW}
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false  # would fetch a catalogue at start-up

[model_providers.bench]
name = "bench"
base_url = "{url}/v1"
env_key = "BENCH_API_KEY"
wire_api = "responses"

[projects."{site.workspace}"]
trust_level = "trusted"
""")
        return ["--sandbox", self.sandbox], {"BENCH_API_KEY": KEY}

    def edit(self, site: Site, path: Path, old: str, new: str) -> Call:
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return Call("exec_command", {"cmd": f"apply_patch <<'PATCH'\n{patch}PATCH"})

    def command(self, argv: list[str]) -> Call:
        return Call("exec_command", {"cmd": shlex.join(argv)})


class CodexUnsandboxed(Codex):
    """For comparison with the peers that do not sandbox commands."""

    name, sandbox = "codex-nosandbox", "danger-full-access"


class OpenCode(Agent):
    name, protocol = "opencode", CHAT
    package, version = "opencode-ai", "1.19.5"
    # The binary that the package's install script would link into place.
    location = "node_modules/opencode-linux-*/bin/opencode"

    def launch(self, site: Site, url: str, prompt: str) -> Launch:
        model = {"limit": {"context": CONTEXT_WINDOW, "output": MAX_OUTPUT}}
        config = site.home / ".config/opencode"
        # Mark its plugin SDK as installed, as after one start online. Offline it would
        # otherwise pay for a failing install at every start.
        (config / "node_modules").mkdir(parents=True, exist_ok=True)
        _write(config / "package-lock.json",
               {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}})
        _write(config / "opencode.json", {
            "model": f"bench/{MODEL}", "enabled_providers": ["bench"],
            "autoupdate": False, "share": "disabled",
            "provider": {"bench": {"npm": "@ai-sdk/openai-compatible", "models": {MODEL: model},
                                   "options": {"baseURL": f"{url}/v1", "apiKey": KEY}}}})
        off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        return ["run", "--auto", prompt], {f"OPENCODE_DISABLE_{name}": "1" for name in off}

    def read(self, site: Site, path: Path, lines: range | None = None) -> Call:
        return Call("read", {"filePath": str(path), **_window(lines)})

    def edit(self, site: Site, path: Path, old: str, new: str) -> Call:
        return Call("edit", {"filePath": str(path), "oldString": old, "newString": new})

    def command(self, argv: list[str]) -> Call:
        return Call("bash", {"command": shlex.join(argv)})

    def search(self, pattern: str) -> Call:
        return Call("grep", {"pattern": pattern})


class Pi(Interactive):
    """Its default tools include no search: it uses rg."""

    name, protocol = "pi", RESPONSES
    package, version = "@mariozechner/pi-coding-agent", "0.73.1"
    location = "node_modules/.bin/pi"

    def launch(self, site: Site, url: str, prompt: str) -> Launch:
        args, env = self.converse(site, url)
        return [*args, "--print", prompt], env

    def converse(self, site: Site, url: str) -> Launch:
        model = {"id": MODEL, "contextWindow": CONTEXT_WINDOW, "maxTokens": MAX_OUTPUT}
        _write(site.home / ".pi/agent/models.json", {"providers": {"bench": {
            "baseUrl": f"{url}/v1", "api": "openai-responses", "apiKey": KEY, "models": [model]}}})
        return ["--provider", "bench", "--model", MODEL], {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    def read(self, site: Site, path: Path, lines: range | None = None) -> Call:
        return Call("read", {"path": str(path.relative_to(site.workspace)), **_window(lines)})

    def edit(self, site: Site, path: Path, old: str, new: str) -> Call:
        return Call("edit", {"path": str(path.relative_to(site.workspace)),
                             "edits": [{"oldText": old, "newText": new}]})

    def command(self, argv: list[str]) -> Call:
        return Call("bash", {"command": shlex.join(argv)})


class Crush(Agent):
    name, protocol = "crush", CHAT
    location = "conda/bin/crush"

    def launch(self, site: Site, url: str, prompt: str) -> Launch:
        model = {"id": MODEL, "name": MODEL, "context_window": CONTEXT_WINDOW,
                 "default_max_tokens": MAX_OUTPUT}
        choice = {"provider": "bench", "model": MODEL}
        _write(site.home / ".config/crush/crush.json", {
            "models": {"large": choice, "small": choice},
            "providers": {"bench": {"type": "openai-compat", "base_url": f"{url}/v1",
                                    "api_key": KEY, "models": [model]}},
            "options": {"disable_metrics": True, "disable_provider_auto_update": True,
                        "disable_default_providers": True,
                        "data_directory": str(site.home / "crush")}})
        return ["run", "--quiet", prompt], {}

    def read(self, site: Site, path: Path, lines: range | None = None) -> Call:
        return Call("view", {"file_path": str(path), **_window(lines, first=0)})

    def edit(self, site: Site, path: Path, old: str, new: str) -> Call:
        return Call("edit", {"file_path": str(path), "old_string": old, "new_string": new})

    def command(self, argv: list[str]) -> Call:
        return Call("bash", {"command": shlex.join(argv), "description": "Run a command"})

    def search(self, pattern: str) -> Call:
        return Call("grep", {"pattern": pattern})


class GeminiCli(Agent):
    name, protocol = "gemini", GEMINI
    package, version = "@google/gemini-cli", "0.72.0"
    location = "node_modules/.bin/gemini"

    def launch(self, site: Site, url: str, prompt: str) -> Launch:
        _write(site.home / ".gemini/settings.json", {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False}, "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"disableLoopDetection": True}})  # it would ask the model for a verdict
        env = {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url,
               "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        return ["--approval-mode", "yolo", "--model", MODEL, "--prompt", prompt], env

    def read(self, site: Site, path: Path, lines: range | None = None) -> Call:
        part = {"start_line": lines[0], "end_line": lines[-1]} if lines else {}
        return Call("read_file", {"file_path": str(path), **part})

    def edit(self, site: Site, path: Path, old: str, new: str) -> Call:
        return Call("replace", {"file_path": str(path), "instruction": "Change one line",
                                "old_string": old, "new_string": new})

    def command(self, argv: list[str]) -> Call:
        return Call("run_shell_command", {"command": shlex.join(argv)})

    def search(self, pattern: str) -> Call:
        return Call("grep_search", {"pattern": pattern})


_ALL: list[type[Agent]] = [Ambit, Codex, CodexUnsandboxed, OpenCode, Pi, Crush, GeminiCli]
ADAPTERS = {adapter.name: adapter for adapter in _ALL}
