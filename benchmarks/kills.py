"""Whether an acknowledged note outlives kill -9."""

import random
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from .daemon import fresh_daemon
from .notebooks import empty_project, notebook_of
from .table import Row

_KILLS = 200
_WRITERS = 8


def rows() -> Iterator[Row]:
    chance = random.Random(0)
    with empty_project() as root, fresh_daemon(root, model=False) as daemon:
        daemon.environment["VECTR_MEMORY_ONLY"] = "1"
        daemon.start()
        acknowledged, errors = root.with_name("acknowledged"), root.with_name("errors")

        def writer(number: int) -> subprocess.Popen[bytes]:
            command = [
                sys.executable,
                "-P",
                Path(__file__).with_name("note_writer.py"),
                str(root),
                str(daemon.client.port * (number % 2)),
            ]
            with acknowledged.open("ab") as output, errors.open("ab") as complaints:
                return subprocess.Popen(command, stdout=output, stderr=complaints, env=daemon.environment)

        def has_written(pid: int) -> bool:
            return f"writer {pid} ".encode() in acknowledged.read_bytes()[-20_000:]

        writers, kills = [writer(number) for number in range(_WRITERS)], 0
        try:
            while kills < _KILLS:
                time.sleep(chance.uniform(0, 0.3))
                number = chance.randrange(_WRITERS)
                if not has_written(writers[number].pid):  # Killing one that is still starting would prove nothing.
                    assert writers[number].poll() is None, errors.read_text()
                    continue
                kills += 1
                if number == 1:
                    for process in (process for role, process in daemon.processes() if role == "api"):
                        process.kill()
                else:
                    writers[number].kill()
                    writers[number].wait()
                    writers[number] = writer(number)
        finally:
            for each in writers:
                each.kill()
                each.wait()
        promised = [line.split("\t") for line in acknowledged.read_text().splitlines()]
        with notebook_of(root).reading() as pages:
            kept = {str(note.id): note.content for note in pages.find()}
            assert pages.stored.db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        lost, failures = (
            sum(kept.get(number) != text for number, text in promised),
            len(errors.read_text().splitlines()),
        )
    result = f"{lost} of {len(promised):,}; {failures} failed writes"
    yield Row(
        f"acknowledged notes lost over {_KILLS} kills, {_WRITERS} writers", "0", result, not lost and not failures
    )
