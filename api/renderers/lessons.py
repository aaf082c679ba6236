"""Arcs as text, for a model that is asked to draw lessons from them."""

from ...memory.lessons import Arc
from ...pipeline.budget import Budget
from ..schemas.lessons import ArcsReply, DismissReply

_TOKENS = 2_000
_FOOTER_CHARS = 100
_GUIDANCE = (
    "Each arc is a command that failed, and then passed. If it teaches something that will hold next time, save that "
    'with vectr_remember(kind="operational", distilled_from=[N]): it arrives when the error occurs again. '
    "Otherwise call vectr_distill(dismiss=[N], reason)."
)


def pending_arcs_text(pending: ArcsReply) -> str:
    """The oldest arcs that fit, and always one."""
    budget = Budget.of_tokens(_TOKENS)
    budget.spend(len(_GUIDANCE) + _FOOTER_CHARS)
    texts = [_arc_text(arc)[: budget.left] for arc in pending.arcs]
    blocks = budget.take(texts, separator=2, at_least=1)
    if rest := pending.total_pending - len(blocks):
        blocks.append(f"({rest} more follow once these are settled)")
    return "\n\n".join([_GUIDANCE, *blocks]) if blocks else "No arcs pending distillation."


def dismissed_text(reply: DismissReply) -> str:
    lines = []
    if reply.resolved:
        lines.append(f"Dismissed arcs {reply.resolved}.")
    if reply.unresolved:
        lines.append(f"Not pending: {reply.unresolved}")
    return "\n".join(lines)


def _arc_text(arc: Arc) -> str:
    first, last = arc.failures[0], arc.failures[-1]
    times = f" {len(arc.failures)} times" if len(arc.failures) > 1 else ""
    lines = [f"[arc #{arc.id}] `{_brief(last.cmd_raw)}` failed{times}"]
    lines += [f"  error: {error}" for error in dict.fromkeys([*first.errors, *last.errors])]
    for fix in arc.mends:
        lines.append(f"  then ran: {_brief(fix.command)}" if fix.command else f"  then edited {fix.file}")
        for sign, text in (("-", fix.old_text), ("+", fix.new_text)):
            lines += [f"    {sign} {line[:160]}" for line in text.splitlines()[:5]]
    lines.append(f"  passed: `{_brief(arc.success.cmd_raw)}`")
    return "\n".join(lines)


def _brief(command: str) -> str:
    return " ".join(command.split())[:200]
