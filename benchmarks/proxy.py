"""What the proxy adds before a reply's first byte."""

import http.client
import json
import subprocess
import sys
import time
from collections.abc import Iterator

from vectr.workers import listen

from .model_api import ModelApi
from .notebooks import empty_project, fill, labelled_notes, serving, table
from .table import Row, percentile

_CONVERSATIONS, _TURNS = 8, 25
_TOOL_RESULT = "    total = sum(line.amount for line in invoice.lines)\n" * 80


def _first_byte(port: int, messages: list[dict], session: str) -> float:
    body = json.dumps({"model": "m", "stream": True, "tools": [{"name": "Read"}], "messages": messages})
    connection, started = http.client.HTTPConnection("127.0.0.1", port), time.perf_counter()
    connection.request("POST", "/v1/messages", body, {"x-claude-code-session-id": session})
    (response := connection.getresponse()).read(1)
    took = time.perf_counter() - started
    assert response.status == 200
    response.read()
    return took


def rows() -> Iterator[Row]:
    prompts, added, recalls = iter(row[3] for row in table("recall/everyday.tsv")), [], []
    with listen([]) as spare:
        port = spare.getsockname()[1]
    with empty_project() as root, ModelApi() as api:
        fill(root, labelled_notes())
        command = [sys.executable, "-P", "-m", "vectr.cli", "proxy", f"--port={port}", f"--upstream={api.url}"]
        with (
            serving(root) as daemon,
            subprocess.Popen(
                command, cwd=root, env=daemon.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            ) as proxy,
        ):
            try:
                proxy.stdout.readline()
                for session in map(str, range(_CONVERSATIONS)):
                    messages = []
                    for turn in range(_TURNS):
                        messages.append({"role": "user", "content": (prompt := next(prompts))})
                        added.append(_first_byte(port, messages, session) - _first_byte(api.server_port, messages, ""))
                        started = time.perf_counter()
                        daemon.client.request("/v1/recall", {"query": prompt})
                        recalls.append(time.perf_counter() - started)
                        call = {"type": "tool_use", "id": "t", "name": "Read", "input": {"file_path": f"f{turn}.py"}}
                        result = {"type": "tool_result", "tool_use_id": "t", "content": _TOOL_RESULT}
                        messages += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
                        messages.append({"role": "assistant", "content": "Done."})
            finally:
                proxy.terminate()
        assert any(b"[vectr memory" in body for _, _, body in api.received)
    whole, one = percentile(added, 95), percentile(recalls, 95)
    result = f"{whole / one:.1f}× ({whole * 1000:.1f} against {one * 1000:.1f} ms)"
    yield Row("what the proxy adds before the first byte, p95", "≤ 2× one recall", result, whole <= 2 * one)
