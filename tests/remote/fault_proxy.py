"""Stands between an engine and a real server, and fails when told to."""

import json
import select

import httpx

from remote.loopback import Loopback


class FaultProxy(Loopback):
    """Each request for tokens meets the next of `faults`, until none is left."""

    def __init__(self, upstream):
        self.faults, self.bodies, self.keys = [], [], set()
        self.hung_up = 0
        self._upstream = httpx.Client(
            base_url=upstream, timeout=120, headers={"connection": "close"}
        )

    def answer(self, exchange):
        self.keys.add(exchange.headers.get("authorization"))
        if "completion" in exchange.path:
            self.bodies.append(exchange.body)
            if self.faults:
                return self.faults.pop(0)(self, exchange)
        return self.relay(exchange)

    def relay(self, exchange, events=None, change=None):
        """Pass on the answer, or only its first few events."""
        headers = {"authorization": exchange.headers.get("authorization", "none")}
        with self._upstream.stream(
            exchange.command, exchange.path, json=exchange.body, headers=headers
        ) as answer:
            exchange.begin(answer.status_code)
            if not (exchange.body or {}).get("stream"):
                exchange.wfile.write(answer.read())
                return
            lines = (line for line in answer.iter_lines() if line.startswith("data: {"))
            for count, line in enumerate(lines):
                if count == events:
                    return
                event = json.loads(line.removeprefix("data: "))
                exchange.event(change(event) if change else event)


def status(code, message="no", **headers):
    return lambda _, exchange: exchange.reply({"error": {"message": message}}, code, headers)


def cut(events):
    return lambda proxy, exchange: proxy.relay(exchange, events)


def changed(change):
    return lambda proxy, exchange: proxy.relay(exchange, change=change)


def error_after(events, message):
    def fault(proxy, exchange):
        proxy.relay(exchange, events)
        exchange.event({"error": {"message": message}})

    return fault


def stall(events):
    """Go silent until the engine hangs up."""

    def fault(proxy, exchange):
        proxy.relay(exchange, events)
        if select.select([exchange.connection], [], [], 120)[0]:
            proxy.hung_up += 1

    return fault
