"""vector-memory's variables."""

from ...pipeline.workspace import Setting, parse_fraction, parse_switch

collection = Setting("COLLECTION_NAME", str, "agent_scenarios", "The default collection of records.")
lenient = Setting("VM_LENIENT", parse_switch, False, "`1` is the same as `vectr records … --lenient`, for tools too.")
agent = Setting("VM_AGENT_ID", str, "", "It is stored as `_agent` in each record that is saved.")
dedupe_cosine = Setting[float | None](
    "VM_DEDUPE_THRESHOLD", parse_fraction, None, "The cosine of a near duplicate. Default: calibrated for the model."
)
