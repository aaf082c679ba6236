"""Embedding jobs on Redis, through Huey. A job holds texts and a result vectors: both are data, never pickles."""

import base64
import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any, cast

import msgspec
from huey import RedisExpireHuey
from huey.registry import Message
from huey.serializer import Serializer

from ..pipeline.errors import VectrError
from ..pipeline.web import shown_url

# A process that has not called `announce` for this long counts as gone.
PRESENCE_SECONDS = 10
_RESULT_SECONDS = 300


class _Job(msgspec.Struct, tag=True):
    id: str
    name: str
    texts: list[str]


class _Result(msgspec.Struct, tag=True):
    vectors: list[str]


class _Json(Serializer):
    def _serialize(self, data: Any) -> bytes:
        if isinstance(data, Message):
            return msgspec.json.encode(_Job(data.id, data.name, data.args[0]))
        return msgspec.json.encode(_Result(data if type(data) is list else []))  # Or it is Huey's record of a failure.

    def _deserialize(self, data: bytes) -> Any:
        found = msgspec.json.decode(data, type=_Job | _Result)
        if isinstance(found, _Result):
            return found.vectors
        fields = {
            "id": found.id,
            "name": found.name,
            "retries": 0,
            "retry_delay": 0,
            "args": (found.texts,),
            "kwargs": {},
        }
        return Message(**(dict.fromkeys(Message._fields) | fields))


class RemoteQueue:
    """Each model has a queue of its own, so that no job can reach a worker with another."""

    def __init__(self, url: str, fingerprint: str, embed: Callable[[list[str]], list[bytes]] | None = None) -> None:
        refuse_without_redis()
        self._url, self._fingerprint = url, fingerprint
        self.huey = RedisExpireHuey(f"vectr{fingerprint}", url=url, serializer=_Json(), expire_time=_RESULT_SECONDS)
        self._redis: Any = cast(Any, self.huey.storage).conn
        self._redis.connection_pool.connection_kwargs.update(socket_timeout=5, socket_connect_timeout=2)

        @self.huey.task(name="embed")
        def run(texts: list[str]) -> list[str]:
            assert embed is not None
            return [base64.b64encode(vector).decode() for vector in embed(texts)]

        self._task = run

    @contextlib.contextmanager
    def explaining(self) -> Iterator[None]:
        from redis import RedisError

        try:
            yield
        except RedisError as error:
            raise VectrError(f"Redis at {shown_url(self._url)} does not answer: {error}") from None

    def send(self, texts: list[str]) -> str:
        return self._task(texts).id

    def result(self, job: str) -> list[bytes] | None:
        """None while there is none, and empty for one that cannot be read."""
        try:
            vectors = self.huey.get(job)
            if vectors is not None:
                self.huey.delete(job)
            return None if vectors is None else [base64.b64decode(each, validate=True) for each in vectors]
        except (ValueError, TypeError):
            return []

    def announce(self, role: str, member: str, model_name: str) -> None:
        """By the server's clock, since the machines' own may differ."""
        now, key = self._redis.time()[0], f"vectr.{role}s"
        self._redis.zadd(key, {f"{self._fingerprint} {member} {model_name}": now})
        self._redis.zremrangebyscore(key, 0, now - PRESENCE_SECONDS)

    def present(self, role: str) -> tuple[list[str], list[str]]:
        """Those with our model, and the models of the others."""
        entries = self._redis.zrangebyscore(f"vectr.{role}s", self._redis.time()[0] - PRESENCE_SECONDS, time.time() * 2)
        fields = [[*entry.decode(errors="replace").split(" ", 2), "", ""] for entry in entries]
        ours = [each[1] for each in fields if each[0] == self._fingerprint]
        return ours, sorted({f"{each[2]} ({each[0]})" for each in fields if each[0] != self._fingerprint})


def refuse_without_redis() -> None:
    from importlib.util import find_spec

    if find_spec("redis") is None:
        raise VectrError("--queue needs Vectr's `redis` extra, or `pip install redis`.")
