"""A scripted model server: plays fixed turns and timestamps every request."""

from __future__ import annotations

import contextlib
import json
import re
import socket
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import BinaryIO

from caching import PromptCache
from protocols import FIXED_USAGE, Protocol, Turn, Usage, for_path

# A request that offers tools belongs to the agent loop; others (titles, ...) are side requests.
_OFFERS_TOOLS = re.compile(rb'"tools":\s*\[\s*\{')
_WANTS_STREAM = re.compile(rb'"stream":\s*true')
_SIDE_TEXT = "Benchmark run"
_BYTES_PER_TOKEN = 4
_PACING_SECONDS = 0.002


@dataclass
class Exchange:
    path: str
    body: bytes
    received: float  # when the last byte of the request had been read
    replied: float = 0.0  # just before the reply


def _streamed(events: Iterable[bytes]) -> bytes:
    head = (b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"
            b"Cache-Control: no-cache\r\nTransfer-Encoding: chunked\r\n\r\n")
    return head + b"".join(b"%x\r\n%s\r\n" % (len(e), e) for e in events) + b"0\r\n\r\n"


def _plain(status: str, value: object) -> bytes:
    body = json.dumps(value).encode()
    return (f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n").encode() + body


def _send_steadily(connection: socket.socket, reply: bytes, events_per_second: int) -> None:
    started, sent = time.perf_counter(), 0
    for count, end in enumerate(re.finditer(rb"\n\n\r\n", reply), 1):
        if (early := started + count / events_per_second - time.perf_counter()) > _PACING_SECONDS:
            connection.sendall(reply[sent:end.end()])
            sent = end.end()
            time.sleep(early)
    connection.sendall(reply[sent:])


def _read_request(reader: BinaryIO) -> Exchange | None:
    start = reader.readline().split()
    if len(start) != 3:
        return None
    headers = {}
    while line := reader.readline().strip():
        name, _, value = line.lower().partition(b":")
        headers[name] = value.strip()
    if headers.get(b"transfer-encoding") == b"chunked":
        chunks = []
        while size := int(reader.readline().partition(b";")[0], 16):
            chunks.append(reader.read(size + 2)[:size])
        reader.readline()
        body = b"".join(chunks)
    else:
        body = reader.read(int(headers.get(b"content-length", 0)))
    return Exchange(start[1].decode(), body, time.perf_counter())


class ScriptedServer:
    """Serves `turns` in order.

    With `real_usage`, a reply reports the tokens of its request and how many of them a cache
    held. Otherwise it reports a fixed few, and can be encoded up front, off the clock.

    `on_turn` is called with the turn's index after its request has arrived and before its
    reply is sent, so its cost is in no gap.

    A reply is a single write, unless `events_per_second` is set.
    """

    def __init__(self, protocol: Protocol, turns: list[Turn], real_usage: bool,
                 on_turn: Callable[[int], None]) -> None:
        self.main: list[Exchange] = []
        self.side: list[Exchange] = []
        self.events_per_second = 0
        self._protocol = protocol
        self._turns = turns
        self._cache = PromptCache(protocol)
        self._encoded = [] if real_usage else [
            _streamed(protocol.events(i, turn, FIXED_USAGE)) for i, turn in enumerate(turns)]
        self._on_turn = on_turn
        self._lock = threading.Lock()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(OSError, ValueError), connection, \
                connection.makefile("rb") as reader:
            while exchange := _read_request(reader):
                reply = self._answer(exchange)
                exchange.replied = time.perf_counter()
                if self.events_per_second:
                    _send_steadily(connection, reply, self.events_per_second)
                else:
                    connection.sendall(reply)

    def _metered(self, index: int, exchange: Exchange) -> bytes:
        turn = self._turns[index]
        size = self._cache.send(exchange.body)
        usage = Usage(input=size.total // _BYTES_PER_TOKEN, cached=size.shared // _BYTES_PER_TOKEN,
                      output=len(str(turn)) // _BYTES_PER_TOKEN)
        return _streamed(self._protocol.events(index, turn, usage))

    def _answer(self, exchange: Exchange) -> bytes:
        protocol = for_path(exchange.path)
        if protocol and _OFFERS_TOOLS.search(exchange.body):
            with self._lock:
                index = len(self.main)
                self.main.append(exchange)
            self._on_turn(index)
            if index < len(self._turns):
                return self._encoded[index] if self._encoded else self._metered(index, exchange)
            return _plain("400 Bad Request", {"error": {"message": "the script has ended"}})
        self.side.append(exchange)
        if protocol is None:
            return _plain("404 Not Found", {"error": {"message": "not scripted"}})
        if "alt=sse" in exchange.path or _WANTS_STREAM.search(exchange.body):
            return _streamed(protocol.events(0, [_SIDE_TEXT], FIXED_USAGE))
        return _plain("200 OK", protocol.whole(_SIDE_TEXT))
