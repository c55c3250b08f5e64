"""Reaching Redis, without ever showing its password."""

from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from courtfuse.errors import CourtfuseError

OLDEST_VERSION = 7
OUTAGES = (redis.ConnectionError, redis.TimeoutError)
RedisError = redis.RedisError


def connect(url: str) -> redis.Redis:
    """A client of a server that has answered. It never retries by itself: callers know what is safe to repeat."""
    try:
        client = redis.Redis.from_url(
            url, protocol=2, socket_connect_timeout=3, socket_timeout=10, retry=Retry(NoBackoff(), 0)
        )
        parts = urlsplit(url)
        place = parts.netloc.rpartition("@")[2] or parts.path
        if "@" in parts.path + parts.query + parts.fragment and parts.scheme != "unix":
            raise ValueError  # a password with a bare / or #, whose start would be shown as the host
    except (ValueError, TypeError):
        raise CourtfuseError(
            "the Redis URL is not like redis://[:PASSWORD@]HOST:PORT; write any / # ? in the password as %2F %23 %3F"
        ) from None
    try:
        about = client.info()
    except redis.AuthenticationError:
        raise CourtfuseError(f"Redis at {place} refused the password, or needs one") from None
    except redis.RedisError as error:
        cause = error.__context__.strerror if isinstance(error.__context__, OSError) else None
        raise CourtfuseError(f"cannot reach Redis at {place}: {cause or error}") from None
    if int(str(about["redis_version"]).split(".")[0]) < OLDEST_VERSION:
        raise CourtfuseError(f"Redis at {place} is version {about['redis_version']}; {OLDEST_VERSION}.0 is the oldest")
    if about.get("maxmemory") and str(about.get("maxmemory_policy")).startswith("allkeys"):
        raise CourtfuseError(f"Redis at {place} may evict whole streams: set its maxmemory-policy to noeviction")
    return client
