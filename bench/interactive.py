"""The workloads in which a person types into an agent's terminal interface."""

from __future__ import annotations

import contextlib
import json
import random
import shutil
import time
from collections.abc import Iterator
from itertools import cycle, islice
from statistics import median, quantiles

import runner
import screen
import serving
from agents import Agent, Ambit, Interactive, Site
from checks import UnverifiedError
from metrics import Metrics
from protocols import MODEL, Turn
from screen import Screen
from scripts import STREAM_DELTAS
from server import ScriptedServer

SETTLE_SECONDS, REST_SECONDS = 2, 5
MESSAGES = 5000
STEADY_DELTAS_PER_SECOND = 5000
FLOODS = 15  # one is over after a few keys
_BETWEEN_RUNS_SECONDS = 0.5
_RETYPE_SECONDS = 0.025
_KEY_GAP_SECONDS = (0.02, 0.04)  # at random, so that keys do not fall into step with frames
_LAST_WORD = "LastWord"
_CONVERSATION = "longlonglong"
_MARKDOWN = """\
## A step

The **total** is computed in `src/cart.ts`, from each item's price and quantity, and
[the manual](https://example.com) says why the discount comes *last*.

- Prices are whole cents
- A coupon never makes it negative

| Item | Cents |
|---|---|
| tea | 450 |

```ts
const sum = items.reduce((all, item) => all + item.price * item.quantity, 0)
```

"""


def _keys() -> Iterator[str]:
    """Hangul syllables: each is typed once and is in no other output, so its echo is certain."""
    return map(chr, range(0xAC00, 0xD7A4))


@contextlib.contextmanager
def _open(agent: Agent, site: Site, turns: list[Turn], timeout: int,
          *flags: str) -> Iterator[tuple[Screen, ScriptedServer]]:
    assert isinstance(agent, Interactive)
    with contextlib.closing(ScriptedServer(agent.protocol, turns, False, lambda _: None)) as model:
        args, env = agent.converse(site, model.url)
        with screen.launch([str(agent.program), *args, *flags], site.workspace,
                           runner.environment(site) | env, timeout) as terminal:
            yield terminal, model


def _ms(start: float, end: float) -> float:
    return (end - start) * 1000


def _first_echo(terminal: Screen, keys: Iterator[str]) -> tuple[str, float]:
    """Type until a key shows, since a program may drop those that come early."""
    while not terminal.takes_keys():
        terminal.read(0.001)
    typed: list[str] = []
    while True:
        typed.append(next(keys))
        terminal.watch(typed[-1])
        terminal.type(typed[-1])
        until = time.perf_counter() + _RETYPE_SECONDS
        while (left := until - time.perf_counter()) > 0:
            terminal.read(left)
            for key in typed:
                if echoed := terminal.seen(key):
                    return key, echoed


def _send(terminal: Screen, model: ScriptedServer, key: str) -> None:
    """Press Enter, and check that the key which echoed was in the composer."""
    terminal.watch(_LAST_WORD)
    terminal.type("\r")
    terminal.wait_for(_LAST_WORD)
    if key not in json.dumps(json.loads(model.main[0].body), ensure_ascii=False):
        raise UnverifiedError("the key that echoed is not in the message")


def start_and_rest(agent: Agent, site: Site, timeout: int) -> Metrics:
    with _open(agent, site, [[_LAST_WORD]], timeout) as (terminal, model):
        key, echoed = _first_echo(terminal, _keys())
        figures = {"ready_ms": _ms(terminal.started, echoed), "ready_rss_mib": _resident_mib()}
        terminal.pause(SETTLE_SECONDS)
        before = runner.cpu_seconds()
        terminal.pause(REST_SECONDS)
        figures["rest_cpu_ms"] = _ms(before, runner.cpu_seconds())
        figures["rest_rss_mib"] = _resident_mib()
        _send(terminal, model, key)
    if isinstance(agent, Ambit):
        with _open(agent, site, [], timeout) as (terminal, _):
            figures["status_line_ms"] = _ms(terminal.started, terminal.wait_for(MODEL))
        with _open(agent, site, [[_LAST_WORD]], timeout) as (terminal, model):
            _send(terminal, model, _first_echo(terminal, _keys())[0])
            figures["first_request_ms"] = _ms(terminal.started, model.main[0].received)
    return figures


def _resident_mib() -> float:
    return runner.resident_kib()[0] / 1024


def _lengthen(export: str) -> str:
    """Turn an export of one exchange into one of a long conversation."""
    head, *lines = map(json.loads, export.splitlines())
    conversation = next(line["conversation"] for line in lines if "conversation" in line)
    exchange = [line["event"] for line in lines if "event" in line]
    events = [{"event": {**event, "seq": run * len(exchange) + place, "run": f"run-{run}"}}
              for run in range(MESSAGES // 2) for place, event in enumerate(exchange, 1)]
    whole = [head, {"conversation": {**conversation, "id": _CONVERSATION}}, *events, {"end": True}]
    return "\n".join(map(json.dumps, whole))


def _with_long_conversation(agent: Agent, site: Site, timeout: int) -> Site:
    """A new home for each sample, copied from one that is made once."""
    original, copy = (Site(site.home / name, site.workspace) for name in ("original", "copy"))
    if not original.home.exists():
        runner.run_agent(agent, original, [[_MARKDOWN]], False, timeout)
        with serving.serve(agent, original) as (origin, _):
            export = serving.call(origin, "GET", "/export").decode()
            serving.call(origin, "POST", "/import", _lengthen(export).encode())
            serving.call(origin, "GET", "/search?q=total")  # waits for the index
    shutil.rmtree(copy.home, ignore_errors=True)
    shutil.copytree(original.home, copy.home)
    return copy


def _long_reply(number: int) -> list[str]:
    pieces = (_MARKDOWN[at:at + 4] for at in range(0, len(_MARKDOWN), 4))
    return [*islice(cycle(pieces), STREAM_DELTAS - 1), f"\n\n{_LAST_WORD}{number}"]


def _echoes_ms(terminal: Screen, model: ScriptedServer, keys: Iterator[str]) -> list[float]:
    """Ask for the next reply, and type one key at a time from its request until its end shows."""
    number = len(model.main)
    terminal.pause(_BETWEEN_RUNS_SECONDS)
    terminal.watch(last := f"{_LAST_WORD}{number}")
    terminal.type(f"{runner.PROMPT}\r")
    while len(model.main) == number:
        terminal.read(0.001)
    gaps, echoes = random.Random(number), []
    while not terminal.seen(last):
        key, pressed = next(keys), time.perf_counter()
        terminal.type(key)
        echoes.append(_ms(pressed, terminal.wait_for(key)))
        terminal.pause(gaps.uniform(*_KEY_GAP_SECONDS))
    return echoes


def _spread(name: str, echoes: list[float]) -> Metrics:
    return {f"{name}_keys": len(echoes), f"{name}_median_ms": median(echoes),
            f"{name}_p99_ms": quantiles(echoes, n=100, method="inclusive")[-1],
            f"{name}_worst_ms": max(echoes)}


def type_while_streaming(agent: Agent, site: Site, timeout: int) -> Metrics:
    """The first reply comes at a steady rate, and the others as fast as the agent accepts them."""
    site = _with_long_conversation(agent, site, timeout)
    turns: list[Turn] = [_long_reply(number) for number in range(1 + FLOODS)]
    with _open(agent, site, turns, timeout, "--resume", _CONVERSATION) as (terminal, model):
        figures = {"resume_ms": _ms(terminal.started, terminal.wait_for(MODEL))}
        keys = _keys()
        model.events_per_second = STEADY_DELTAS_PER_SECOND
        figures |= _spread("steady", _echoes_ms(terminal, model, keys))
        model.events_per_second = 0
        figures |= _spread("flood", [echo for _ in range(FLOODS)
                                     for echo in _echoes_ms(terminal, model, keys)])
        figures["rss_mib"] = _resident_mib()
    if len(model.main) != len(turns) or model.main[0].body.count(b"## A step") != MESSAGES // 2:
        raise UnverifiedError("the requests do not carry on the whole conversation")
    return figures
