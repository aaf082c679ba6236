"""Embedding through an OpenAI-compatible endpoint."""

import base64
import contextlib
import random
import re
import time
from collections.abc import Iterator
from email.utils import parsedate_to_datetime

import httpx2
import msgspec
import numpy as np

from ..errors import VectrError
from ..web import shown_url, web_client
from ..workspace import CHARS_PER_TOKEN
from .choice import Choice
from .model_folder import Backend, ModelFolder

_BATCH = 32
_ATTEMPTS = 4
_LONGEST_PAUSE_SECONDS = 30
_SHORTEST_INPUT = 40
# After a failure, callers go by words for this long instead of each waiting for a time-out.
_REST_SECONDS = 5
_TOO_LARGE = re.compile(r"too (large|long|many (tokens|inputs))|maximum|exceed|context (length|size)", re.IGNORECASE)


class _TooLargeError(VectrError):
    pass


class _Row(msgspec.Struct):
    # Numbers, or little-endian float32 in base64.
    embedding: list[float] | str
    index: int | None = None

    def vector(self) -> np.ndarray:
        if isinstance(self.embedding, str):
            return np.frombuffer(base64.b64decode(self.embedding, validate=True), "<f4")
        return np.array(self.embedding, np.float32)


class _Reply(msgspec.Struct):
    data: list[_Row]


class Endpoint:
    def __init__(self, choice: Choice) -> None:
        self._choice = choice
        self._client = web_client(choice.url)
        self._client.headers.update({"Authorization": f"Bearer {choice.api_key}"} if choice.api_key else {})
        # Most servers need no `encoding_format`, and Voyage refuses "float". It is sent once a server asks for it.
        self._names_the_format = False

    def vectors(self, texts: list[str], attempts: int = _ATTEMPTS) -> np.ndarray:
        try:
            return self._rows(self._post(texts, attempts), len(texts))
        except _TooLargeError:
            if half := len(texts) // 2:
                return np.concatenate([self.vectors(texts[:half], attempts), self.vectors(texts[half:], attempts)])
            if len(texts[0]) < _SHORTEST_INPUT:
                raise
            return self.vectors([texts[0][: len(texts[0]) // 2]], attempts)

    def failure(self, cause: str) -> str:
        cause = " ".join(cause.split())[:300]
        hidden = cause.replace(self._choice.api_key, "[key]") if self._choice.api_key else cause
        return f"{shown_url(self._choice.url)} gave no vectors: {hidden}"

    def _post(self, texts: list[str], attempts: int) -> httpx2.Response:
        body: dict[str, object] = {"model": self._choice.name, "input": [text.strip() or "." for text in texts]}
        if self._choice.dimensions:
            body["dimensions"] = self._choice.dimensions
        if self._names_the_format:
            body["encoding_format"] = "float"
        cause = ""
        for attempt in range(1, attempts + 1):
            pause = random.uniform(0.1, 0.2) * 2**attempt
            try:
                reply = self._client.post(self._choice.url, json=body, timeout=5 * attempt + 2 * len(texts))
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                cause = str(error) or type(error).__name__
            else:
                if reply.is_success:
                    return reply
                status, cause = reply.status_code, f"HTTP {reply.status_code}: {_message(reply)}"
                if status in (400, 422) and "encoding_format" in reply.text and "encoding_format" not in body:
                    self._names_the_format = True
                    return self._post(texts, attempts)
                if status == 413 or (status in (400, 422, 500) and _TOO_LARGE.search(cause)):
                    raise _TooLargeError(self.failure(cause))
                if (status < 500 and status not in (408, 409, 429)) or "insufficient_quota" in reply.text:
                    break
                pause = _asked_pause(reply) or pause
            if attempt == attempts or pause > _LONGEST_PAUSE_SECONDS:
                break
            time.sleep(max(0, pause))
        raise VectrError(self.failure(cause))

    def _rows(self, reply: httpx2.Response, count: int) -> np.ndarray:
        with contextlib.suppress(ValueError, msgspec.ValidationError, RecursionError), np.errstate(all="ignore"):
            data = msgspec.convert(reply.json(), _Reply, strict=False).data
            rows = np.stack([row.vector() for row in _in_order(data, count)])
            lengths = np.linalg.norm(rows, axis=1, keepdims=True)
            if np.isfinite(lengths).all() and lengths.all():
                return rows / lengths
        raise VectrError(self.failure("its reply does not hold one finite vector for each text"))


class EndpointEmbedder(Backend):
    def __init__(self, model: ModelFolder, max_tokens: int) -> None:
        if (manifest := model.manifest()) is None:
            raise VectrError(f"The endpoint for {model.name} has not answered yet.")
        self.name, self.manifest = model.name, manifest
        self._model, self._endpoint = model, Endpoint(model.choice)
        self._longest = max_tokens * CHARS_PER_TOKEN
        self._resting = 0.0, ""

    def _batches(self, texts: list[str]) -> Iterator[tuple[list[int], np.ndarray]]:
        # Someone is waiting for a single text, and is better served by words than by retries.
        attempts = 1 if len(texts) == 1 else _ATTEMPTS
        for start in range(0, len(texts), _BATCH):
            batch = [text[: self._longest] for text in texts[start : start + _BATCH]]
            yield list(range(start, start + len(batch))), self._vectors(batch, attempts)

    def _vectors(self, texts: list[str], attempts: int) -> np.ndarray:
        if time.monotonic() < self._resting[0]:
            raise VectrError(self._resting[1])
        try:
            rows = self._endpoint.vectors(texts, attempts)
        except VectrError as error:
            self._resting = time.monotonic() + _REST_SECONDS, str(error)
            raise
        if rows.shape[1] != self.manifest.width:
            self._model.manifest_file.unlink(missing_ok=True)
            raise VectrError(self._endpoint.failure("it now serves another model. `vectr restart` takes that one up"))
        return rows


def _in_order(rows: list[_Row], count: int) -> list[_Row]:
    """The rows in the order of the inputs. Raises ValueError unless each input has exactly one."""
    # Gemini leaves out an index of 0. A server that gives none at all answers in order.
    has_indices = any(row.index is not None for row in rows)
    positions = [row.index or 0 for row in rows] if has_indices else list(range(len(rows)))
    if sorted(positions) != list(range(count)):
        raise ValueError("the rows do not match the inputs")
    by_position = dict(zip(positions, rows, strict=True))
    return [by_position[position] for position in range(count)]


def _message(reply: httpx2.Response) -> str:
    with contextlib.suppress(ValueError):
        match reply.json():
            case {"error": {"message": str(message)}} | {"error": str(message)} | {"message": str(message)}:
                return message
    return reply.text


def _asked_pause(reply: httpx2.Response) -> float | None:
    with contextlib.suppress(ValueError):
        return float(reply.headers.get("retry-after-ms", "")) / 1000
    with contextlib.suppress(ValueError):
        return float(reply.headers.get("retry-after", ""))
    with contextlib.suppress(ValueError):
        return parsedate_to_datetime(reply.headers.get("retry-after", "")).timestamp() - time.time()
    return None
