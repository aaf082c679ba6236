"""Embedding through an OpenAI-compatible endpoint."""

import base64
import contextlib
import hashlib
import random
import re
import time
from collections.abc import Iterator
from email.utils import parsedate_to_datetime

import httpx2
import msgspec
import numpy as np
import tenacity

from ...budget import CHARS_PER_TOKEN
from ...errors import VectrError
from ...web import display_url, web_client
from ..types import Backend, Manifest, ModelChoice, ModelFiles, known_prompts

_BATCH_TEXTS = 32
_ATTEMPTS = 4
# A server that asks for a longer pause than this is not tried again.
_MAX_PAUSE_SECONDS = 30
# A text that is refused as too large is cut in half, down to this many characters.
_MIN_TEXT_CHARS = 40
# After a failure, callers use lexical search alone for this long, instead of each waiting for a time-out.
_COOLDOWN_SECONDS = 5
_TOO_LARGE = re.compile(r"too (large|long|many (tokens|inputs))|maximum|exceed|context (length|size)", re.IGNORECASE)


class HttpBackend(Backend):
    """A hosted model."""

    def __init__(self, model: ModelFiles, max_tokens: int) -> None:
        manifest = model.manifest()
        if manifest is None:
            raise VectrError(f"The endpoint for {model.name} has not answered yet.")
        self.name = model.name
        self.manifest = manifest
        self._model = model
        self._client = EndpointClient(model.choice)
        self._max_chars = max_tokens * CHARS_PER_TOKEN
        self._last_failure = ""
        self._cooldown_end = 0.0

    def _batches(self, texts: list[str]) -> Iterator[tuple[list[int], np.ndarray]]:
        # Someone is waiting for a single text, and is better served by lexical search than by retries.
        attempts = 1 if len(texts) == 1 else _ATTEMPTS
        for start in range(0, len(texts), _BATCH_TEXTS):
            batch = [text[: self._max_chars] for text in texts[start : start + _BATCH_TEXTS]]
            yield list(range(start, start + len(batch))), self._vectors(batch, attempts)

    def _vectors(self, texts: list[str], attempts: int) -> np.ndarray:
        if time.monotonic() < self._cooldown_end:
            raise VectrError(self._last_failure)
        try:
            vectors = self._client.vectors(texts, attempts)
        except VectrError as error:
            self._last_failure = str(error)
            self._cooldown_end = time.monotonic() + _COOLDOWN_SECONDS
            raise
        if vectors.shape[1] != self.manifest.width:
            self._model.discard()
            raise VectrError(self._client.failure("it now serves another model. `vectr restart` takes that one up"))
        return vectors


def probe_endpoint(choice: ModelChoice) -> Manifest:
    """Embed one word, to learn the width of an endpoint's vectors, and describe the model by that."""
    width = EndpointClient(choice).vectors(["probe"], attempts=1).shape[1]
    prompts = choice.prompts or known_prompts(choice.name)
    fingerprint = hashlib.sha256(f"{display_url(choice.url)} {choice.name} {width} {prompts}".encode()).hexdigest()
    return Manifest(fingerprint[:16], query_prompt=prompts[0], document_prompt=prompts[1], width=width)


class _InputTooLargeError(VectrError):
    """The server refused a request for its size."""


class _TransientEndpointError(VectrError):
    """A failure that may pass. `retry_after` is the pause that the server asked for, if any."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class _EmbeddingRow(msgspec.Struct):
    # Numbers, or little-endian float32 in base64.
    embedding: list[float] | str
    index: int | None = None

    def vector(self) -> np.ndarray:
        if isinstance(self.embedding, str):
            return np.frombuffer(base64.b64decode(self.embedding, validate=True), "<f4")
        return np.array(self.embedding, np.float32)


class _EmbeddingsReply(msgspec.Struct):
    data: list[_EmbeddingRow]


class EndpointClient:
    """Speaks the embeddings API, allowing for the ways in which servers differ."""

    def __init__(self, choice: ModelChoice) -> None:
        self._choice = choice
        self._http = web_client(choice.url)
        if choice.api_key:
            self._http.headers["Authorization"] = f"Bearer {choice.api_key}"
        # Most servers need no `encoding_format`, and Voyage refuses "float". It is sent once a server asks for it.
        self._sends_format = False

    def vectors(self, texts: list[str], attempts: int = _ATTEMPTS) -> np.ndarray:
        """A unit vector for each text. A request that is too large is split, and a single text is shortened."""
        try:
            return self._read_vectors(self._post_with_retries(texts, attempts), len(texts))
        except _InputTooLargeError:
            if len(texts) > 1:
                half = len(texts) // 2
                return np.concatenate([self.vectors(texts[:half], attempts), self.vectors(texts[half:], attempts)])
            (text,) = texts
            if len(text) < _MIN_TEXT_CHARS:
                raise
            return self.vectors([text[: len(text) // 2]], attempts)

    def failure(self, cause: str) -> str:
        """An error message for the user, on one line and without the API key."""
        cause = " ".join(cause.split())[:300]
        if self._choice.api_key:
            cause = cause.replace(self._choice.api_key, "[key]")
        return f"{display_url(self._choice.url)} gave no vectors: {cause}"

    def _post_with_retries(self, texts: list[str], attempts: int) -> httpx2.Response:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_worth_retrying),
            stop=tenacity.stop_after_attempt(attempts),
            wait=_pause_before_retry,
            reraise=True,
        )

        def attempt() -> httpx2.Response:
            return self._post(texts, timeout=5 * retrying.statistics["attempt_number"] + 2 * len(texts))

        return retrying(attempt)

    def _post(self, texts: list[str], timeout: float) -> httpx2.Response:
        """Make one attempt. The class of the error says whether another may help."""
        body: dict[str, object] = {"model": self._choice.name, "input": [text.strip() or "." for text in texts]}
        if self._choice.dimensions:
            body["dimensions"] = self._choice.dimensions
        if self._sends_format:
            body["encoding_format"] = "float"
        try:
            reply = self._http.post(self._choice.url, json=body, timeout=timeout)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise _TransientEndpointError(self.failure(str(error) or type(error).__name__)) from None
        if reply.is_success:
            return reply

        status = reply.status_code
        if status in (400, 422) and "encoding_format" in reply.text and "encoding_format" not in body:
            self._sends_format = True
            return self._post(texts, timeout)
        cause = f"HTTP {status}: {_error_message(reply)}"
        if status == 413 or (status in (400, 422, 500) and _TOO_LARGE.search(cause)):
            raise _InputTooLargeError(self.failure(cause))
        if (status >= 500 or status in (408, 409, 429)) and "insufficient_quota" not in reply.text:
            raise _TransientEndpointError(self.failure(cause), _retry_after(reply))
        raise VectrError(self.failure(cause))

    def _read_vectors(self, reply: httpx2.Response, count: int) -> np.ndarray:
        with contextlib.suppress(ValueError, msgspec.ValidationError, RecursionError), np.errstate(all="ignore"):
            rows = msgspec.convert(reply.json(), _EmbeddingsReply, strict=False).data
            vectors = np.stack([row.vector() for row in _in_order(rows, count)])
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            if np.isfinite(lengths).all() and lengths.all():
                return vectors / lengths
        raise VectrError(self.failure("its reply does not hold one finite vector for each text"))


def _is_worth_retrying(error: BaseException) -> bool:
    if not isinstance(error, _TransientEndpointError):
        return False
    return not (error.retry_after and error.retry_after > _MAX_PAUSE_SECONDS)


def _pause_before_retry(state: tenacity.RetryCallState) -> float:
    """The pause that the server asked for, or else an exponential backoff with jitter."""
    error = state.outcome.exception() if state.outcome else None
    if isinstance(error, _TransientEndpointError) and error.retry_after:
        return max(0, error.retry_after)
    return random.uniform(0.1, 0.2) * 2**state.attempt_number


def _retry_after(reply: httpx2.Response) -> float | None:
    """The seconds to wait according to a reply's headers, which may give milliseconds, seconds or a date."""
    with contextlib.suppress(ValueError):
        return float(reply.headers.get("retry-after-ms", "")) / 1000
    with contextlib.suppress(ValueError):
        return float(reply.headers.get("retry-after", ""))
    with contextlib.suppress(ValueError):
        return parsedate_to_datetime(reply.headers.get("retry-after", "")).timestamp() - time.time()
    return None


def _error_message(reply: httpx2.Response) -> str:
    with contextlib.suppress(ValueError):
        match reply.json():
            case {"error": {"message": str(message)}} | {"error": str(message)} | {"message": str(message)}:
                return message
    return reply.text


def _in_order(rows: list[_EmbeddingRow], count: int) -> list[_EmbeddingRow]:
    """The rows in the order of the inputs. Raises ValueError unless each input has exactly one."""
    # Gemini leaves out an index of 0. A server that gives none at all answers in order.
    has_indices = any(row.index is not None for row in rows)
    positions = [row.index or 0 for row in rows] if has_indices else list(range(len(rows)))
    if sorted(positions) != list(range(count)):
        raise ValueError("the rows do not match the inputs")
    by_position = dict(zip(positions, rows, strict=True))
    return [by_position[position] for position in range(count)]
