"""The environment variables of delivery."""

from ...pipeline.settings import Setting, parse_fraction, parse_switch, whole_number


class DeliverySettings:
    """Call one of these for its present value."""

    related_limit = Setting(
        "VECTR_HOOK_RECALL_LIMIT",
        whole_number(0, 100),
        3,
        "How many notes with no trigger a prompt may bring. Default: 3.",
    )
    min_cosine = Setting(
        "VECTR_HOOK_MIN_SIMILARITY",
        parse_fraction,
        0.0,
        "A least cosine for those notes, besides the calibrated threshold.",
    )
    offers_code = Setting(
        "VECTR_HOOK_LOCATIONS",
        parse_switch,
        True,
        "`0` keeps a prompt that holds a trace, an error or a bug report from bringing code locations.",
    )
    evict_threshold = Setting(
        "VECTR_EVICT_THRESHOLD", whole_number(1, 10**9), 4_000, "Retrieved tokens between two reminders. Default: 4000."
    )
    proactive = Setting(
        "VECTR_PROACTIVE", parse_switch, True, "`0` turns `POST /v1/proactive` off, except for the proxy."
    )
    proactive_items = Setting(
        "VECTR_PROACTIVE_MAX_ITEMS",
        whole_number(0, 100),
        3,
        "The most notes in one of the proxy's injections. Default: 3.",
    )
    proactive_chars = Setting(
        "VECTR_PROACTIVE_MAX_CHARS", whole_number(0, 100_000), 800, "The most characters of notes in one. Default: 800."
    )
    match_structural = Setting(
        "VECTR_PROACTIVE_MATCH_STRUCTURAL", parse_switch, True, "`0` keeps the proxy from matching files and commands."
    )
    match_semantic = Setting(
        "VECTR_PROACTIVE_MATCH_SEMANTIC", parse_switch, True, "`0` keeps it from matching by meaning."
    )
    exclude_directives = Setting(
        "VECTR_PROACTIVE_PROXY_EXCLUDE_DIRECTIVE_NOTES",
        parse_switch,
        True,
        "`0` lets the proxy deliver standing rules too.",
    )
