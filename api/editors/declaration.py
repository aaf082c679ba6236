"""What an editor declares: where its files are, which hooks it has, and the dialect that those hooks speak."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

KEY_VARIABLE = "VECTR_API_KEY"
# It marks the entry that Vectr wrote, and tells the server that an editor has started it, and where.
FOLDER_VARIABLE = "VECTR_EDITOR_FOLDER"

HookName = Literal[
    "session-start", "subagent-start", "user-prompt-submit", "pre-tool-use", "post-tool-use", "pre-compact"
]


class McpConfig(NamedTuple):
    """The file that lists an editor's MCP servers, and the shape of an entry in it.

    An entry in a workspace runs a command, since the file may be committed. One for a team's instance, or in a
    per-user file, has a URL.
    """

    # Relative to the workspace, or starting with `~`. Its suffix gives the format: JSON, TOML or YAML.
    file: str
    servers_key: str = "mcpServers"
    # The `type` of an entry with a URL, if it needs one. One with a command then has `stdio`.
    transport: str = ""
    url_key: str = "url"
    headers_key: str = "headers"
    # How a header refers to the API key. The key itself is never written.
    key_reference: str = f"${{env:{KEY_VARIABLE}}}"
    # The entry's key that names the API key's variable, for an editor that adds the header itself.
    key_variable_key: str = ""
    # The member of the file's `inputs` that makes the editor ask for the API key.
    key_input: Mapping[str, Any] | None = None
    # How an entry names the open folder, if the editor may start the command somewhere else.
    folder_reference: str = "."
    # Whether the command gets the editor's whole environment, the API key included.
    passes_environment: bool = False
    # The entry's key that lists the variables to pass on, for an editor that passes on hardly any by itself.
    passed_variables_key: str = ""
    # The member of a call's `_meta` that holds the id which the call's hook gets as `tool_use_id`.
    call_id_field: str = ""
    # Further keys of the entry. The user's own value for one stays.
    defaults: Mapping[str, Any] = {}
    # A setting at the top of a TOML file, with its value, that makes the editor wait for the command to start.
    startup_wait: tuple[str, int] | None = None

    @property
    def is_per_user(self) -> bool:
        """Whether one file serves all of the user's workspaces."""
        return self.file.startswith("~")

    def path(self, root: Path) -> Path:
        """Where the file is for this workspace root."""
        return root / Path(self.file).expanduser()


class Guidance(NamedTuple):
    """The file of instructions that an editor gives its agent. If it exists, Vectr adds a block to it."""

    file: str
    # Whether the file is also created for an editor that was detected, and not named with `--editor`.
    create_unasked: bool = False
    # The first lines of a file that is Vectr's alone. Such a file is not indexed.
    header: tuple[str, ...] = ()
    # Files that the editor still reads. They get the block only if they exist.
    legacy_files: tuple[str, ...] = ()
    # Other guidance files that this one may import with a line `@FILE`. It then needs no block of its own.
    imports: tuple[str, ...] = ()


class Hook(NamedTuple):
    """One registration: at the editor's `event`, for the tools that `matcher` matches, run `vectr hook NAME`."""

    event: str
    name: HookName
    matcher: str = ""


class Dialect:
    """How an editor's hooks read and reply. The defaults are the shape that most editors share: override the rest."""

    # A payload with any of these fields, or for any of these events, is this editor's. That identifies it when the
    # command does not: one written before commands named their editor, or one in another editor's file.
    telltale_fields: tuple[str, ...] = ()
    telltale_events: tuple[str, ...] = ()
    # The editors whose hook files this one runs besides its own. It may then report one event twice.
    runs_hooks_of: tuple[str, ...] = ()

    # The names of its tools, by what they do.
    read_tools: tuple[str, ...] = ()
    edit_tools: tuple[str, ...] = ()
    shell_tools: tuple[str, ...] = ()

    # Where the payload holds each fact. The first of the fields that is present counts.
    event_fields: tuple[str, ...] = ("hook_event_name",)
    session_fields: tuple[str, ...] = ("session_id",)
    prompt_fields: tuple[str, ...] = ("prompt",)
    # A turn's id is needed only from an editor whose prompts may reach no hook.
    turn_fields: tuple[str, ...] = ()
    tool_name_fields: tuple[str, ...] = ("tool_name",)
    tool_input_fields: tuple[str, ...] = ("tool_input",)
    tool_result_fields: tuple[str, ...] = ("tool_response", "tool_output")
    error_fields: tuple[str, ...] = ("error", "error_message")
    # Within the tool's input.
    path_fields: tuple[str, ...] = ("file_path", "filePath", "path", "notebook_path", "absolute_path", "target_file")

    # Whether a tool's result is a JSON object inside a string.
    result_is_json_text = False
    # Whether the editor adds a line such as `Exit Code: 1` to a result object's output.
    output_has_exit_code = False
    # Whether an automatic pre-compact event means that the context really is compacted.
    auto_compaction_is_certain = True
    # Whether a resumed conversation still has what hooks added to its start and its prompts.
    resume_keeps_context = True
    # The tag in which the editor puts the session-start hook's text before the first prompt, if it does.
    context_tag = ""

    # The hooks whose reply can add to the model's context.
    context_hooks: tuple[HookName, ...] = (
        "session-start",
        "subagent-start",
        "user-prompt-submit",
        "pre-tool-use",
        "post-tool-use",
    )
    # Whether a hook must print `{}` when it has nothing to say.
    requires_json = False

    def recognizes(self, payload: Mapping[str, Any]) -> bool:
        """Whether the payload has a sign of this editor."""
        has_field = any(field in payload for field in self.telltale_fields)
        return has_field or any(payload.get(field) in self.telltale_events for field in self.event_fields)

    def implies_success(self, result: Any) -> bool:
        """Whether this result, with no error or exit code beside it, proves that the command succeeded."""
        return False

    def reply(self, hook: str, event: str, text: str) -> str:
        """What a hook prints to pass `text` on. It never holds a decision: "allow" could bypass the user's approval."""
        if hook == "pre-compact" or not text:
            return text
        return json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})


class HookConfig(NamedTuple):
    """The JSON file that lists an editor's hooks, and the hooks that Vectr registers there."""

    file: str
    events: tuple[Hook, ...]
    dialect: Dialect
    # In the editor's own unit.
    timeout: int = 10
    # Whether commands stand directly under their event, and not in groups that share a matcher.
    is_flat: bool = False
    # Top-level members that the file must have, such as a version.
    required: Mapping[str, Any] = {}
    # Whether the file is one person's, and so is kept out of git.
    is_personal: bool = False
    # The file in which earlier releases put the hooks. They are moved out of it.
    former_file: str = ""
    # What the user must do before a changed command runs again. If anything, only `init --hooks` changes one.
    after_change: str = ""


class Editor(NamedTuple):
    """Everything that Vectr knows about one editor."""

    # As `--editor` takes it: lower-case letters, digits and dashes.
    name: str
    title: str
    mcp: McpConfig
    guidance: Guidance | None = None
    hooks: HookConfig | None = None
    # For an editor in which Vectr registers no hooks, but which runs another's.
    borrowed_hooks_dialect: Dialect | None = None
    # Paths in the workspace or the home folder that show that the editor is used. It is then set up unasked.
    signs: tuple[str, ...] = ()
    # The default editor is always set up, hooks included, and a payload that nothing identifies is taken for its.
    is_default: bool = False
    # Whether it finds the workspace's entry when it is started in a subfolder.
    looks_above_start: Literal["always", "in git", "never"] = "always"
    # Whether, in a worktree that lies inside another checkout, it also finds that one's entry.
    reads_enclosing_checkout: bool = False
    # Files that hold credentials. They are never indexed.
    secret_files: tuple[str, ...] = ()

    def is_in_use(self, root: Path) -> bool:
        """Whether there is a sign of the editor in this workspace root or the home folder."""
        return self.is_default or any((base / sign).exists() for sign in self.signs for base in (root, Path.home()))

    @property
    def config_files(self) -> list[str]:
        """The editor's files in a workspace that are never indexed, since they often hold keys or are only ours."""
        files = []
        if not self.mcp.is_per_user:
            files.append(self.mcp.file)
        if self.hooks:
            files += [
                file for file in (self.hooks.file, self.hooks.former_file) if file and file not in self.secret_files
            ]
        if self.guidance and self.guidance.header:
            files.append(self.guidance.file)
        return files
