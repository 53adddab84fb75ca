"""A pseudo-terminal that answers queries as a real terminal does, and times what appears on it."""

from __future__ import annotations

import contextlib
import os
import re
import select
import subprocess
import termios
import time
from collections.abc import Iterator
from pathlib import Path

import runner
from checks import UnverifiedError

ROWS, COLUMNS = 40, 120
ENVIRONMENT = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}

# Those of a dark terminal with synchronised output and Kitty's keyboard protocol.
_ANSWERS = {
    rb"\[0?c": b"\x1b[?62;22c",  # device attributes
    rb"\[>0?c": b"\x1b[>1;10;0c",
    rb"\[>0?q": b"\x1bP>|bench\x1b\\",  # name
    rb"\[5n": b"\x1b[0n",  # status
    rb"\[6n": b"\x1b[1;1R",  # the cursor, which stays here, since nothing is drawn
    rb"\[\?u": b"\x1b[?0u",  # keyboard flags
    rb"\[16t": b"\x1b[6;20;10t",  # a cell's size
    rb"\[\?2026\$p": b"\x1b[?2026;2$y",
    rb"\[\?2027\$p": b"\x1b[?2027;0$y",
    rb"\]10;\?": b"\x1b]10;rgb:eeee/eeee/eeee\x1b\\",  # foreground
    rb"\]11;\?": b"\x1b]11;rgb:1111/1111/1111\x1b\\",  # background
}
_QUERY = re.compile(b"\x1b(?:" + b"|".join(b"(%s)" % query for query in _ANSWERS) + b")")
_LONGEST_QUERY = 16


class Screen:
    """Keeps the bytes that a program writes. Look only for text that it writes in one piece."""

    def __init__(self, controller: int, timeout: float) -> None:
        self.started = time.perf_counter()
        self._controller = controller
        self._deadline = self.started + timeout
        self._output = bytearray()
        self._answered = 0
        self._searched: dict[str, int] = {}
        self._first_seen: dict[str, float] = {}

    def type(self, text: str) -> None:
        os.write(self._controller, text.encode())

    def takes_keys(self) -> bool:
        """Until a program says so, it is the system that echoes."""
        return not termios.tcgetattr(self._controller)[3] & (termios.ECHO | termios.ICANON)

    def watch(self, text: str) -> None:
        """From now on, note when the text first appears."""
        if text not in self._first_seen:
            self._searched.setdefault(text, len(self._output))

    def seen(self, text: str) -> float | None:
        return self._first_seen.get(text)

    def wait_for(self, text: str) -> float:
        """Return when the text first appeared since it was watched for."""
        self.watch(text)
        while text not in self._first_seen:
            self.read(0.1)
        return self._first_seen[text]

    def pause(self, seconds: float) -> None:
        until = time.perf_counter() + seconds
        while (left := until - time.perf_counter()) > 0:
            self.read(left)

    def read(self, patience: float) -> None:
        """Take the next output, if some comes within that many seconds."""
        if time.perf_counter() > self._deadline:
            raise self._failure("timed out")
        if not select.select([self._controller], [], [], patience)[0]:
            return
        try:
            self._output += os.read(self._controller, 1 << 16)
        except OSError:
            raise self._failure("exited") from None
        now = time.perf_counter()
        for text, start in list(self._searched.items()):
            if self._output.find(text.encode(), start) >= 0:
                self._first_seen[text] = now
                del self._searched[text]
            else:
                self._searched[text] = max(start, len(self._output) - len(text.encode()))
        for query in _QUERY.finditer(self._output, self._answered):
            os.write(self._controller, list(_ANSWERS.values())[(query.lastindex or 0) - 1])
            self._answered = query.end()
        self._answered = max(self._answered, len(self._output) - _LONGEST_QUERY)

    def _failure(self, what: str) -> UnverifiedError:
        plain = re.sub(rb"(?:\x1b\[[ -?]*[@-~]|\s)+", b" ", self._output[-20_000:])
        return UnverifiedError(f"{what} after {plain[-600:].decode(errors='replace')!r}")


@contextlib.contextmanager
def launch(argv: list[str], cwd: Path, env: dict[str, str], timeout: float) -> Iterator[Screen]:
    """Run a program on a new terminal, and afterwards end all that it started."""
    controller, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (ROWS, COLUMNS))
    env = {name: value for name, value in env.items() if name != "NO_COLOR"} | ENVIRONMENT
    screen = Screen(controller, timeout)
    try:
        with os.fdopen(terminal, "wb") as tty:
            subprocess.Popen(["setsid", "--ctty", *argv], cwd=cwd, env=env, stdin=tty, stdout=tty,
                             stderr=tty)
        yield screen
    finally:
        runner.end_agent_processes()
        os.close(controller)
