"""What the operations on records share: their scope, their filters and their replies."""

import json
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from msgspec import Meta

from ....memory.records import (
    ACTIVE,
    ArgumentError,
    Metadata,
    Records,
    as_object,
    compile_filter,
    moment_of,
    own_metadata,
    parse_id,
    settings,
    status_of,
    with_its_type,
)
from ....memory.store import Filter, created, label_is
from ....pipeline.errors import VectrError
from ...errors import ModeError
from ...service import Call
from ..operation import Operation
from ..partial import REPLY_BUDGET

if TYPE_CHECKING:
    from ....memory.store import Item

# An object, or a string that holds one.
JsonObject = Annotated[Any, Meta(extra_json_schema={"type": "object"}, description="a JSON object")]
Ids = Annotated[list[str], Meta(min_length=1, max_length=10_000, description="record ids")]
_BRIEF_CHARS = 200


class InCollection(msgspec.Struct, kw_only=True):
    collection: Annotated[str, Meta(description="the collection (default: the configured one)")] = ""
    lenient: Annotated[bool, Meta(description="warn of invalid JSON, and go on without it")] = False


class Filtered(InCollection, kw_only=True):
    filter: Annotated[JsonObject, Meta(description='as {"a": 1, "b": ["x"], "n": {"gte": 4}}, $or and $not')] = None
    project: str = ""
    type: str = ""
    tag: Annotated[list[str], Meta(description="any of these tags")] = []
    source: str = ""
    agent: str = ""
    since: Annotated[str, Meta(description="such as 7d, 24h or a date")] = ""
    before: Annotated[str, Meta(description="likewise")] = ""
    include_inactive: Annotated[bool, Meta(description="also superseded and archived records")] = False


class Reply(msgspec.Struct):
    text: str
    # What `--json` prints.
    data: Any


class Request:
    def __init__(self, call: Call, given: Any) -> None:
        self.call = call
        self.records = Records(call.user_memory, given.collection)
        self.warnings: list[str] = []
        self._is_lenient = given.lenient or settings.lenient()

    def json_object(self, name: str, given: Any, check: Callable[[Metadata], Any] = dict) -> Metadata | None:
        """None where none was given, or it is invalid and that is forgiven."""
        try:
            check(found := as_object(name, given))
        except ArgumentError as error:
            if not self._is_lenient:
                raise
            self.warnings.append(f"Warning: {error.args[0]}; it was ignored.")
            return None
        return None if given in (None, "") else found

    def where(self, given: Filtered) -> Filter:
        conditions = self.json_object("filter", given.filter, compile_filter) or {}
        where = compile_filter(conditions)
        named = {"project": given.project, "type": given.type, "source": given.source, "_agent": given.agent}
        for key, value in named.items():
            where = where & label_is(key, value) if value else where
        where = where & label_is("tags", *tags) if (tags := split_commas(given.tag)) else where
        where = where & created(">=", moment_of(given.since)) if given.since else where
        where = where & created("<", moment_of(given.before)) if given.before else where
        return where if given.include_inactive or "_status" in conditions else where & ACTIVE

    def reply(self, parts: list[str], data: Any, ending: str = "") -> Reply:
        return Reply(
            "\n".join([*self.warnings, *(parts[: self.fitting(parts)]), *self._cut(parts), *filter(None, [ending])]),
            data,
        )

    def fitting(self, parts: list[str]) -> int:
        """The user's own commands print everything."""
        room = REPLY_BUDGET - 2_000
        for count, part in enumerate(parts):
            if (room := room - len(part) - 1) < 0 and count and self.call.surface != "cli":
                return count
        return len(parts)

    def _cut(self, parts: list[str]) -> list[str]:
        rest = len(parts) - self.fitting(parts)
        return [f"({rest} more did not fit; ask for fewer, or use brief)"] * bool(rest)

    def audit(self, event: str, **facts: object) -> None:
        self.call.audit(f"records_{event}", collection=self.records.name, **facts)


def split_commas(typed: list[str]) -> list[str]:
    return list(dict.fromkeys(part.strip() for each in typed for part in each.split(",") if part.strip()))


def ids_of(typed: list[str]) -> list[str]:
    return [parse_id(each) for each in split_commas(typed)]


def some_ids(typed: list[str]) -> list[str]:
    if not (ids := ids_of(typed)):
        raise ArgumentError("ids must not be empty")
    return ids


def as_data(record: "Item", with_system: bool = False) -> dict[str, Any]:
    metadata = record.details if with_system else own_metadata(record)
    return {"id": record.key, "text": record.text, "metadata": metadata, "status": status_of(record)}


def brief_text(record: "Item", longest: int = 0) -> str:
    text, longest = " ".join(str(record.details.get("summary") or record.text).split()), longest or _BRIEF_CHARS
    return text if len(text) <= longest else f"{text[:longest]}…"


def heading(record: "Item") -> str:
    successor = record.details.get("_superseded_by")
    status = "" if status_of(record) == "active" else f" [{status_of(record)}{f' by {successor}' if successor else ''}]"
    return record.key + status


def whole_text(record: "Item", lead: str, text: str, with_system: bool = False) -> str:
    metadata = as_data(record, with_system)["metadata"]
    return "\n".join([lead, *([f"metadata: {json.dumps(metadata, ensure_ascii=False)}"] * bool(metadata)), text, ""])


class _RecordsOperation(Operation):
    def parse(self, given: Mapping[str, Any]) -> tuple[msgspec.Struct, list[str]]:
        """vector-memory's callers leave an argument out by passing "", whatever its type."""
        required = {each.name for each in msgspec.structs.fields(self.arguments) if each.required}
        kept = {name: each for name, each in given.items() if each != "" or self.aliases.get(name, name) in required}
        return super().parse(kept)


def operation(
    name: str, description: str, arguments: type[InCollection], run: Callable[[Request, Any], Reply], **more: Any
) -> Operation:
    def typed(call: Call, given: Any) -> Reply:
        try:
            return run(Request(call, given), given)
        except ModeError:
            raise
        except VectrError as error:
            raise VectrError(with_its_type(error)) from None

    def render(reply: Reply, _: Call) -> str:
        return reply.text.rstrip()

    return _RecordsOperation(
        name, None, description, arguments, typed, render, toolset="records", rest_only=("lenient",), **more
    )
