"""One run's streams in Redis.

Every write is a Lua script that first checks that the writer still holds the message that it is answering. Answers are
numbered, and each number is stored once. So a retry, a restart or a second consumer can neither lose nor double one.
"""

from dataclasses import dataclass
from typing import Any

import redis

from courtfuse.bus.codec import encode
from courtfuse.bus.messages import Message, Plan, Start
from courtfuse.bus.topics import TOPICS, Topic, topic_of

RUNS_KEY = "courtfuse:runs"
ABANDONED_MS = 4000
_FIELD = b"message"

_HELD = """
if redis.call('EXISTS', KEYS[1]) == 0 then return 'lost' end
if #redis.call('XPENDING', KEYS[1], ARGV[1], ARGV[3], ARGV[3], 1, ARGV[2]) == 0 then return 'lost' end
local answers = KEYS[1] .. ' ' .. ARGV[1] .. ' ' .. ARGV[3]
"""
# KEYS: input, ledger, output. ARGV: group, consumer, id, answer's number, answer, output's group, backlog.
_ANSWER = f"""{_HELD}
if tonumber(ARGV[4]) < tonumber(redis.call('HGET', KEYS[2], answers) or 0) then return 'done' end
if redis.call('XLEN', KEYS[3]) - redis.call('XPENDING', KEYS[3], ARGV[6])[1] >= tonumber(ARGV[7]) then return 'full' end
redis.call('XADD', KEYS[3], '*', 'message', ARGV[5])
redis.call('HSET', KEYS[2], answers, ARGV[4] + 1)
return 'done'
"""
# KEYS: input, ledger. ARGV: group, consumer, id, the input's number of readers, checkpoint.
_ACKNOWLEDGE = f"""{_HELD}
if ARGV[5] ~= '' then redis.call('HSET', KEYS[2], ARGV[1], ARGV[5]) end
local reads = KEYS[1] .. ' ' .. ARGV[3]
if redis.call('HINCRBY', KEYS[2], reads, 1) >= tonumber(ARGV[4]) then
    redis.call('XDEL', KEYS[1], ARGV[3])
    redis.call('HDEL', KEYS[2], reads)
end
redis.call('HDEL', KEYS[2], answers)
redis.call('XACK', KEYS[1], ARGV[1], ARGV[3])
return 'done'
"""
_KEEP = f"""{_HELD}
redis.call('XCLAIM', KEYS[1], ARGV[1], ARGV[2], 0, ARGV[3], 'JUSTID')
return 'done'
"""
# KEYS: lease. ARGV: consumer, milliseconds.
_LEASE = """
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 'taken' end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return holder and 'kept' or 'won'
"""


class LostError(Exception):
    """The message now belongs to another consumer, or its run is over."""


@dataclass(frozen=True)
class Entry:
    topic: Topic
    id: bytes
    data: bytes
    deliveries: int = 1


class Streams:
    """The view of one `consumer`, in the group of one `reader`."""

    def __init__(self, client: redis.Redis, run: str, reader: str, consumer: str) -> None:
        self.run = run
        self._client: Any = client
        self._reader, self._consumer = reader, consumer

    def key(self, name: str) -> str:
        return f"courtfuse:{self.run}:{name}"

    def open(self, plan: Plan) -> None:
        """Make the streams, tell the services of the run, and start it."""
        with self._client.pipeline() as step:
            for topic in TOPICS:
                for reader in topic.readers:
                    step.xgroup_create(self.key(topic.name), reader, "0", mkstream=True)
            step.xadd(self.key(topic_of(Start()).name), {_FIELD: encode(Start())})
            step.hset(RUNS_KEY, self.run, encode(plan))
            step.execute()

    def close(self) -> None:
        with self._client.pipeline() as step:
            step.hdel(RUNS_KEY, self.run)
            step.delete(self.key("ledger"), *(self.key(topic.name) for topic in TOPICS))
            step.execute()

    def is_open(self) -> bool:
        return bool(self._client.hexists(RUNS_KEY, self.run))

    def reclaim(self, topic: Topic, idle_ms: int) -> Entry | None:
        """The oldest message that was delivered and then left: by this consumer, or by any for `idle_ms`."""
        key = self.key(topic.name)
        for pending in self._client.xpending_range(key, self._reader, "-", "+", 1000):
            wait_ms = 0 if pending["consumer"].decode() == self._consumer else idle_ms
            if pending["time_since_delivered"] >= wait_ms:
                for id_, values in self._client.xclaim(
                    key, self._reader, self._consumer, wait_ms, [pending["message_id"]]
                ):
                    return Entry(topic, id_, values.get(_FIELD, b""), pending["times_delivered"] + 1)
        return None

    def answer(self, entry: Entry, number: int, message: Message, data: bytes) -> bool:
        """Publish the `number`th answer to `entry`, encoded as `data`. False if its topic is full for now."""
        topic = topic_of(message)
        return self._holding(_ANSWER, entry, [topic.name], number, data, topic.readers[0], topic.backlog) == b"done"

    def acknowledge(self, entry: Entry, checkpoint: bytes = b"") -> None:
        """The entry leaves its stream once all of its readers have acknowledged it."""
        self._holding(_ACKNOWLEDGE, entry, [], len(entry.topic.readers), checkpoint)

    def keep(self, entry: Entry) -> None:
        """Show that work on the entry goes on, so that nobody reclaims it."""
        self._holding(_KEEP, entry, [])

    def checkpoint(self) -> bytes | None:
        saved: bytes | None = self._client.hget(self.key("ledger"), self._reader)
        return saved

    def lease(self) -> str:
        """Take or renew the right to be this reader: `won`, `kept`, or `taken` by another."""
        return str(
            self._client.eval(_LEASE, 1, self.key(f"{self._reader}-lease"), self._consumer, ABANDONED_MS).decode()
        )

    def report(self, message: Message) -> None:
        """Publish outside the numbered answers. A run that is over stays deleted."""
        self._client.xadd(self.key(topic_of(message).name), {_FIELD: encode(message)}, nomkstream=True)

    def _holding(self, script: str, entry: Entry, outputs: list[str], *arguments: object) -> bytes:
        keys = [self.key(name) for name in (entry.topic.name, "ledger", *outputs)]
        outcome: bytes = self._client.eval(script, len(keys), *keys, self._reader, self._consumer, entry.id, *arguments)
        if outcome == b"lost":
            raise LostError
        return outcome


def read_new(
    client: redis.Redis, reader: str, consumer: str, sources: list[tuple[Streams, Topic]], block_ms: int
) -> list[tuple[Streams, Entry]]:
    """At most one new message from each source, waiting up to `block_ms` for the first."""
    by_key = {streams.key(topic.name): (streams, topic) for streams, topic in sources}
    replies: Any = client.xreadgroup(reader, consumer, dict.fromkeys(by_key, ">"), count=1, block=block_ms)
    return [
        (by_key[key.decode()][0], Entry(by_key[key.decode()][1], id_, values.get(_FIELD, b"")))
        for key, entries in replies or []
        for id_, values in entries
    ]
