"""The loop that makes any stage a service: reading, back-pressure, retries, leases, checkpoints and shutdown."""

import logging
import os
import socket
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import redis

from courtfuse.bus import metrics
from courtfuse.bus.codec import decode, encode
from courtfuse.bus.connection import OUTAGES
from courtfuse.bus.messages import Detected, Failure, Message, Plan, Sighted
from courtfuse.bus.stage import OpenStage, Stage, Stateful
from courtfuse.bus.streams import ABANDONED_MS, RUNS_KEY, Entry, LostError, Streams, read_new
from courtfuse.bus.topics import SINGLE_SERVICES, topic_of, topics_read_by
from courtfuse.errors import CourtfuseError

MOST_DELIVERIES = 8
_BLOCK_MS = 250
_PAUSE_S = 0.05
_HEARTBEAT_S = ABANDONED_MS / 5000

log = logging.getLogger("courtfuse")


@dataclass
class _Run:
    plan: Plan
    streams: Streams
    stage: Stage | None = None  # opened at the first message, and again whenever its state is in doubt


class Service:
    """Serves every run that is announced in Redis or, with `only_run`, just that one."""

    def __init__(self, name: str, open_stage: OpenStage, client: redis.Redis, only_run: str | None = None) -> None:
        self.stopping = threading.Event()
        self._name, self._open_stage, self._client, self._only_run = name, open_stage, client, only_run
        self._consumer = f"{socket.gethostname()}-{os.getpid()}-{uuid.uuid4().hex[:6]}"
        self._single = name in SINGLE_SERVICES
        self._runs: dict[str, _Run | None] = {}  # None for a run that this service cannot serve
        self._working: tuple[Streams, Entry] | None = None

    def run(self) -> None:
        """Until `stopping` is set. A message that is left half done is taken up by the next consumer."""
        threading.Thread(target=self._heartbeat, daemon=True).start()
        reachable = True
        while not self.stopping.is_set():
            try:
                self._step()
                reachable = True
            except (*OUTAGES, redis.OutOfMemoryError) as error:
                if reachable:
                    log.warning("%s waits for Redis: %s", self._name, error)
                reachable = False
                self.stopping.wait(_BLOCK_MS / 1000)
            except redis.ResponseError as error:
                if not any(sign in str(error) for sign in ("NOGROUP", "UNBLOCKED")):  # a run ended meanwhile
                    raise
                self.stopping.wait(_PAUSE_S)

    def _step(self) -> None:
        runs = {run.plan.run: run for run in self._current_runs() if self._may_serve(run)}
        metrics.RUNS.labels(self._name).set(len(runs))
        sources = [(run.streams, topic) for run in runs.values() for topic in topics_read_by(self._name)]
        idle_ms = 0 if self._single else ABANDONED_MS  # whoever held the lease before has lost it
        for streams, topic in sources:
            if entry := streams.reclaim(topic, idle_ms):
                metrics.RETRIES.labels(self._name).inc()
                self._serve(runs[streams.run], entry)
                return
        if not sources:
            self.stopping.wait(_BLOCK_MS / 1000)
            return
        for streams, entry in read_new(self._client, self._name, self._consumer, sources, _BLOCK_MS):
            self._serve(runs[streams.run], entry)

    def _current_runs(self) -> list[_Run]:
        client: Any = self._client
        names = [name for name in map(bytes.decode, client.hkeys(RUNS_KEY)) if self._only_run in (None, name)]
        self._runs = {name: self._runs[name] if name in self._runs else self._join(name) for name in names}
        return [run for run in self._runs.values() if run]

    def _join(self, name: str) -> _Run | None:
        """A run may need files that only its own machine has. Then it is left to that machine's services."""
        client: Any = self._client
        streams = Streams(client, name, self._name, self._consumer)
        try:
            plan = decode(client.hget(RUNS_KEY, name) or b"", Plan)
            stage = self._open_stage(plan)
        except CourtfuseError as error:
            log.warning("%s does not serve run %s: %s", self._name, name, error)
            if self._only_run:
                streams.report(Failure(self._name, str(error)))
            return None
        return _Run(plan, streams, stage)

    def _may_serve(self, run: _Run) -> bool:
        lease = run.streams.lease() if self._single else "kept"
        if lease != "kept":
            run.stage = None
        return lease != "taken"

    def _serve(self, run: _Run, entry: Entry) -> None:
        self._working = run.streams, entry
        stage, run.stage = run.stage, None  # in doubt until the message is acknowledged
        try:
            if entry.deliveries > MOST_DELIVERIES:
                raise CourtfuseError(f"a message on '{entry.topic.name}' was begun {MOST_DELIVERIES} times in vain")
            stage = stage or self._resumed(run)
            started_s, waited_s = time.perf_counter(), 0.0
            for number, message in enumerate(stage.handle(decode(entry.data, *entry.topic.kinds))):
                waited_s += self._publish(run, entry, number, message)
            run.streams.acknowledge(entry, stage.checkpoint() if isinstance(stage, Stateful) else b"")
            run.stage = stage
            metrics.STAGE_SECONDS.labels(self._name).observe(time.perf_counter() - started_s - waited_s)
            metrics.MESSAGES.labels(self._name, entry.topic.name).inc()
        except LostError:
            pass
        except redis.RedisError:
            raise
        except Exception as error:  # stages are deterministic, so trying again would not help
            log.error("%s failed: %s", self._name, error, exc_info=not isinstance(error, CourtfuseError | OSError))
            metrics.FAILURES.labels(self._name).inc()
            run.streams.report(Failure(self._name, str(error) or type(error).__name__))
            with suppress(LostError):
                run.streams.acknowledge(entry)
        finally:
            self._working = None

    def _resumed(self, run: _Run) -> Stage:
        stage = self._open_stage(run.plan)
        if isinstance(stage, Stateful) and (saved := run.streams.checkpoint()):
            stage.resume(saved)
        return stage

    def _publish(self, run: _Run, entry: Entry, number: int, message: Message) -> float:
        """Wait for room, or for Redis, and return the seconds spent waiting."""
        data, waited_s = encode(message), 0.0
        while True:
            with suppress(*OUTAGES, redis.OutOfMemoryError):
                if run.streams.answer(entry, number, message, data):
                    break
            if self.stopping.wait(_PAUSE_S):
                raise LostError
            waited_s += _PAUSE_S
            metrics.BLOCKED_SECONDS.labels(self._name, topic_of(message).name).inc(_PAUSE_S)
        if isinstance(message, Detected | Sighted):
            metrics.FRAMES.labels(self._name, run.plan.feeds[message.part.camera].name).inc(len(message.frames))
        return waited_s

    def _heartbeat(self) -> None:
        while not self.stopping.wait(_HEARTBEAT_S):
            if working := self._working:
                with suppress(LostError, redis.RedisError):
                    working[0].keep(working[1])
                    if self._single:
                        working[0].lease()
