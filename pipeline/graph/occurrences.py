"""What the occurrences of a name can be, and reading the files that hold them within a budget."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..budget import Budget
from ..index import GraphFile
from ..parsing import Use
from .source import Source, Symbol
from .store import SourceStore, holding_name

# The work that is spent on a name whose occurrences must all be accounted for, in the store's steps.
WHOLE_SEARCH_STEPS = 500_000
# A file whose references are not stored yet must be parsed.
_PARSED_BYTES_PER_STEP = 10
# A request keeps the files that it reads, so this bounds its memory.
_KEPT_BYTES_PER_STEP = 120
_SMALL_BUDGET = 20_000


class Reference(NamedTuple):
    """One use of a symbol."""

    source: Source
    at: int
    use: Use
    # None where it is matched only by name.
    target: Symbol | None
    # The definition that it stands in, or decorates. None at the top level of a file.
    user: Symbol | None
    # It was seen at run time.
    is_observed: bool = False
    # It leads to where a deleted target was, and finds nothing.
    is_broken: bool = False
    # Though it is matched by name, it is known to mean an overload of the target, or what the target overrides.
    is_likely: bool = False

    @property
    def line(self) -> int:
        return self.source.line_of(self.at)

    @property
    def is_call(self) -> bool:
        """Whether it calls the target, as `raise Error()` does too."""
        return self.use == Use.CALL or self.at in self.source.marks("call")


class Mention(NamedTuple):
    """The name in a string, a comment, a file with no graph, or a language that cannot call it directly."""

    source: Source
    at: int


@dataclass
class NameUses:
    """What each occurrence of a name is. `references` also holds those that are made under another name."""

    references: list[Reference] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    # Counts of the name itself. With the mentions, they add up to all its occurrences in the files that were read.
    as_edges: int = 0
    as_definitions: int = 0
    as_other_symbols: int = 0
    # In a survey: those in code, whatever they mean.
    as_unresolved: int = 0

    def add(self, other: "NameUses") -> None:
        """Take in the counts and mentions of another search."""
        self.mentions += other.mentions
        self.as_edges += other.as_edges
        self.as_definitions += other.as_definitions
        self.as_other_symbols += other.as_other_symbols


class ReadBudget(Budget):
    """How many steps of work a search may take. A name may be in thousands of files, so the likeliest go first."""

    def __init__(self, size: int, unread_files: set[int] | None = None) -> None:
        super().__init__(size)
        # The ids of the files that may hold more, and were not read to the end.
        self.unread_files: set[int] = set() if unread_files is None else unread_files


def survey(store: SourceStore, name: str, budget: ReadBudget, is_defined: bool) -> NameUses:
    """Count a name's occurrences without resolving any. Unless it `is_defined`, those in code are mentions too."""
    found = NameUses()
    files = store.find(holding_name(name))
    for source in read_within(store, files, budget):
        for at in source.occurrences(name):
            if not is_defined or not source.language.is_parsed or source.is_text(at):
                found.mentions.append(Mention(source, at))
            elif source.named_at(name, at):
                found.as_definitions += 1
            else:
                found.as_unresolved += 1
    return found


def read_within(store: SourceStore, files: list[GraphFile], budget: ReadBudget) -> Iterator[Source]:
    """Load files in order, as far as the budget goes."""
    steps, kept_bytes = store.steps, store.kept_bytes
    for number, source in enumerate(store.load_all(files)):
        if budget.left <= 0:
            budget.unread_files.update(each.id for each in files[number:])
            return
        parsed_bytes = source.parsed_bytes
        yield source
        # A small budget is kept for the search itself, so that a small project's answers never depend on the stage.
        if budget.left > _SMALL_BUDGET:
            budget.spend((source.parsed_bytes - parsed_bytes) // _PARSED_BYTES_PER_STEP)
            budget.spend((store.kept_bytes - kept_bytes) // _KEPT_BYTES_PER_STEP)
        budget.spend(store.steps - steps + 1)
        steps, kept_bytes = store.steps, store.kept_bytes
