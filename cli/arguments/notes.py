"""The commands on memory."""

from argparse import ArgumentParser
from pathlib import Path

from .common import Commands, daemon, flag

_SENSITIVE = "accept text that looks like a secret"


def _filters(parser: ArgumentParser) -> None:
    parser.add_argument("--tags", action="append", default=[], metavar="TAG", help="repeat it, or use commas")
    parser.add_argument("--priority", help="high, medium or low")
    parser.add_argument("--kind", help="directive, task, gotcha, operational, finding, reference or decision")


def _note(parser: ArgumentParser, positional: bool = True) -> ArgumentParser:
    if positional:
        parser.add_argument("number", nargs="?", metavar="N", help="the note")
    parser.add_argument("--id", required=not positional, metavar="N", help="the note")
    return parser


def _remembering(command: Commands) -> list[ArgumentParser]:
    remember = command("remember", "notes:remember", "save a note")
    remember.add_argument("text", nargs="+", help="the note; - reads it from standard input")
    _filters(remember)
    remember.add_argument("--title", help="its index line (default: its first line)")
    remember.add_argument("--agent", help="who writes it")
    remember.add_argument("--scope", help="workspace, repo, branch or path-subtree")
    remember.add_argument("--anchor", action="append", default=[], metavar="PATH", help="a path, or path::Symbol")
    remember.add_argument("--trigger", action="append", default=[], metavar="JSON", help="when to deliver it")
    remember.add_argument("--supersedes", metavar="N", help="a note that is now out of date")
    remember.add_argument("--contradicts", metavar="N", help="a note that is wrong")
    flag(remember, "--pin", "make it lead every recall")
    flag(remember, "--allow-sensitive", _SENSITIVE)

    recall = command("recall", "notes:recall", "find notes, or list them")
    recall.add_argument("query", nargs="*", help="plain words or an identifier")
    recall.add_argument("--id", metavar="N", help="one note, whole, with its history")
    _filters(recall)
    flag(recall, "--boot", "what a session starts with")
    recall.add_argument("--min-similarity", type=float, metavar="COSINE", help="leave out notes below it")
    recall.add_argument("--max-age-days", type=float, metavar="DAYS", help="leave out older notes")
    recall.add_argument("--sort-by", help="relevance, recency, priority or chronological")
    recall.add_argument("--detail", help="index or full")
    recall.add_argument("--limit", type=int, help="how many (default 10)")

    snapshot = command("snapshot", "notes:snapshot", "save a named checkpoint")
    snapshot.add_argument("label", nargs="+", help="its name")
    listing = command("snapshot-list", "notes:snapshot_list", "list the checkpoints")
    return [remember, recall, snapshot, listing, command("resume", "notes:resume", "show where work stopped")]


def _changing(command: Commands) -> list[ArgumentParser]:
    anchor = _note(command("anchor", "notes:anchor", "tie a note to code, or confirm a stale one"), positional=False)
    unanchor = _note(command("unanchor", "notes:anchor", "remove a note's anchors"), positional=False)
    for each in (anchor, unanchor):
        each.add_argument("anchors", nargs="+", metavar="PATH", help="a path, or path::Symbol")
    pin = _note(command("pin", "notes:change", "make a note lead every recall"))
    pin.add_argument("--unpin", dest="pinned", action="store_false", help="undo that")
    promote = _note(command("promote", "notes:change", "raise a note's provenance by one step"))
    promote.add_argument("--to", help="agent (the default) or human")
    revoke = _note(command("revoke", "notes:change", "mark a note as wrong"))
    reinstate = _note(
        command("reinstate", "notes:change", "undo revoke or supersede, or keep a note that an agent flagged")
    )
    supersede = _note(command("supersede", "notes:change", "retire a note that is out of date"))
    supersede.add_argument("--by", dest="superseded_by", metavar="N", help="its successor")
    for each in (revoke, reinstate, supersede):
        each.add_argument("--reason", required=each is revoke, help="why")
    forget = _note(command("forget", "notes:forget", "erase a note, or with none named all of this repository's"))
    flag(forget, "--all", "erase the notes of every workspace on this machine")
    flag(forget, "--yes", "do not ask first, and keep no recovery copy")
    return [anchor, unanchor, pin, promote, revoke, reinstate, supersede, forget]


def _files(command: Commands) -> None:
    export = command("export", "memory_files:export", "write the notes as Markdown, and keep that file current")
    export.add_argument("--path", type=Path, metavar="FILE", help="the file (default: MEMORY.md in the workspace)")
    flag(export, "--disable", "stop keeping it current")
    edit = command("edit", "memory_files:edit", "change the active notes in $EDITOR")
    bring = command("import", "memory_import:import_notes", "bring in notes from Markdown or from Vectr 1.12")
    bring.add_argument("--path", action="append", default=[], type=Path, help="a file or folder; may be repeated")
    bring.add_argument("--from-vectr", nargs="?", const="", metavar="FILE", help="Vectr 1.12's database")
    flag(bring, "--dry-run", "show what would be created")
    flag(bring, "--trust", "take an export's word that a note is a person's, though this memory did not write it")
    for each in (edit, bring):
        flag(each, "--allow-sensitive", _SENSITIVE)
    backup = command("backup", "memory_files:backup", "copy the whole memory into one file")
    restore = command("restore", "memory_files:restore", "replace the whole memory with a backup")
    for each in (backup, restore):
        each.add_argument("file", type=Path, help="the backup")
        flag(each, "--user", "the per-user memory (knowledge, records, conversations) instead of the repository's")
    for each in (export, edit, bring, backup, restore):
        each.add_argument("--workspace", type=Path, metavar="DIR", help="the workspace (default: the enclosing one)")


def _delivery(command: Commands) -> ArgumentParser:
    hook = command("hook", "", "serve one of an editor's events; start and init install it")
    names = "session-start, subagent-start, user-prompt-submit, pre-tool-use, post-tool-use, pre-compact or post-commit"
    hook.add_argument("name", help=names)
    triggers = command.group("triggers", "look into the delivery of notes")
    test = triggers("test", "hook:test_triggers", "show what a moment would deliver, and why other notes stay quiet")
    test.add_argument("--event", action="append", default=[], help="such as session-start or post-compaction")
    test.add_argument("--file", action="append", default=[], help="a file that is read or edited")
    test.add_argument("--command", dest="run", metavar="LINE", help="a shell command that is about to run")
    test.add_argument("--prompt", metavar="TEXT", help="what the user types")
    test.add_argument("--session", metavar="ID", help="leave out what this session has had")
    return test


def add_commands(command: Commands) -> None:
    asking = [*_remembering(command), *_changing(command)]
    _files(command.group("memory", "export, edit, import, back up and restore notes"))
    for each in (*asking, _delivery(command)):
        daemon(each, positional=False)
