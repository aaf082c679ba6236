"""Notes and lessons, as they reach the model through the real agents' hooks."""

import shutil

import pytest
from support.agents.agent import ToolCall
from support.processes import eventually

pytestmark = pytest.mark.full

RULE = "Prices are always in whole cents"
GOTCHA = "Changing the salt logs every user out"


def arrival(run, text):
    """How many steps the model had taken when it first saw the text, which must then be there once."""
    assert run.last.text.count(text) == 1
    return next(steps for steps, request in enumerate(run.requests) if text in request.text)


def test_each_kind_of_note_arrives_once_when_it_applies(model, agent, shop, daemon):
    prompt = "How do I deploy the shop to the staging server?"
    by_prompt = "To deploy the shop to the staging server, push the staging branch"
    daemon("remember", content=RULE, kind="directive")
    daemon("remember", content="Finish the move to euros", kind="task", priority="high")
    daemon("remember", content=by_prompt, kind="operational")
    daemon("remember", content=GOTCHA, kind="gotcha", anchors=["shop/auth.py"])
    daemon("remember", content="Tags are signed", kind="operational", triggers=[{"command": "git tag"}])
    daemon("remember", content="Thumbnails are square", kind="finding", anchors=["web/thumbnail.js"])
    daemon("remember", content="We chose Stripe for payments", kind="decision")
    daemon("remember", content="The courier's manual is in the wiki", kind="reference")
    eventually(lambda: daemon("trigger/test", prompt=prompt)["delivered"], 180)

    auth = shop.root / "shop/auth.py"
    steps = [
        agent.read(auth),
        agent.shell("git tag --list"),
        agent.call("vectr_fetch", ids=["shrinkImage"]),
        agent.call("vectr_recall", query="payments", kind="decision"),
        agent.call("vectr_recall", query="manual", kind="reference"),
        agent.edit(auth, "class Session:", "class Login:"),
    ]
    run = agent.run(prompt, *steps, cwd=shop.root)
    expected = {
        RULE: 0,
        "Finish the move to euros": 0,
        by_prompt: 0,
        GOTCHA: 1,
        "Tags are signed": 2,
        "Thumbnails are square": 3,
        "We chose Stripe": 4,
        "The courier's manual": 5,
    }
    assert {text: arrival(run, text) for text in expected} == expected
    assert "class Login:" in auth.read_text()


def test_a_traceback_in_the_prompt_brings_its_code(agent, shop, daemon):
    daemon("remember", content=RULE, kind="directive")
    frame = 'File "/srv/app/shop/billing.py", line 8, in refund_invoice'
    prompt = f"Why?\nTraceback (most recent call last):\n  {frame}\nAttributeError: 'dict' has no attribute 'total'"
    assert arrival(agent.run(prompt, cwd=shop.root), "- shop/billing.py:8 refund_invoice") == 0


def test_the_summary_is_guided_and_rules_return_after_a_compaction(agent, shop, daemon):
    daemon("remember", content=RULE, kind="directive")
    daemon("remember", content="Run the linter again", kind="directive", triggers=[{"event": "post-compaction"}])
    for_summary, after = agent.compact(shop.root)
    assert "each failure with what fixed it" in for_summary.text
    assert "Run the linter again" not in for_summary.text
    # The stand-in's summary holds nothing, so the rule was delivered anew.
    assert after.text.count(RULE) == after.text.count("Run the linter again") == 1


def test_a_resumed_conversation_has_each_rule_once(agent, shop, daemon):
    daemon("remember", content=RULE, kind="directive")
    agent.run("Begin", agent.read(shop.root / "README.md"), cwd=shop.root)
    resumed = agent.run("Go on", cwd=shop.root, flags=agent.resume_flags)
    assert "Sells teapots by post" in resumed.first.text
    assert arrival(resumed, RULE) == 0


def test_a_subagent_gets_notes(agent, shop, daemon):
    daemon("remember", content=RULE, kind="directive")
    daemon("remember", content=GOTCHA, kind="gotcha", anchors=["shop/auth.py"])
    read = agent.read(shop.root / "shop/auth.py")
    # Gemini CLI's hooks cannot tell a subagent from its parent, so it gets no rules, nor what the parent has had.
    is_told_apart = agent.name != "gemini"
    parents_steps = [read] if is_told_apart else []
    run = agent.run("Begin", *parents_steps, *agent.delegate("Look at logins"), subagent_steps=[read], cwd=shop.root)
    first, after_reading = run.subagent_requests
    assert (RULE in first.text) == (GOTCHA in run.last.text) == is_told_apart
    assert GOTCHA not in first.text
    assert GOTCHA in after_reading.text


def test_a_scripts_traceback_and_its_fix_make_a_lesson(agent, shop, daemon):
    broken, fixed = 'print(RATES["euro"])', 'print(RATES["eur"])'
    script = shop.write("rates.py", f'RATES = {{"eur": 1}}\n{broken}\n')
    lesson = "Rates go by their three-letter codes"
    steps = [
        agent.shell("python rates.py"),
        agent.read(script),
        agent.edit(script, broken, fixed),
        agent.shell("python rates.py"),
        agent.call("vectr_distill"),
        agent.call("vectr_remember", content=lesson, distilled_from=[1]),
    ]
    run = agent.run("Print the rate", *steps, cwd=shop.root)
    assert arrival(run, "[arc #1] `python rates.py` failed\n  error: KeyError: 'euro'\n  then edited rates.py") == 5

    shop.write("report.py", 'print({}["euro"])\n')
    later = agent.run("Print the report", agent.shell("python report.py"), cwd=shop.root)
    assert arrival(later, lesson) == 1


@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell (pwsh) is not on the PATH")
@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_claude_codes_powershell_tool_brings_notes_and_makes_arcs(agent, shop, daemon):
    daemon("remember", content=GOTCHA, kind="gotcha", anchors=["shop/auth.py"])
    shop.write("rates.py", 'open("rates.csv")\n')
    lines = [r"Get-Content shop\auth.py", "python rates.py", "Set-Content rates.csv 1", "python rates.py"]
    steps = [ToolCall("PowerShell", {"command": line}) for line in lines]
    env = {"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    run = agent.run("Begin", *steps, agent.call("vectr_distill"), cwd=shop.root, env=env)
    assert arrival(run, "def verify_password") == arrival(run, GOTCHA) == 1
    assert "then ran: Set-Content rates.csv 1" in run.last.text


def test_a_fix_that_nobody_distilled_arrives_in_a_later_conversation(agent, shop, daemon):
    # It prints no traceback, and Codex reports no exit code.
    check = 'grep -q euro rates.txt || { echo "error: the rates have no euro" >&2; exit 1; }'
    shop.write("check.sh", f"{check}\n")
    rates = shop.write("rates.txt", "currency = dollar\n")
    run = agent.shell("sh check.sh")
    fix = [agent.read(rates), agent.edit(rates, "currency = dollar", "currency = euro")]
    first = agent.run("Check the rates", run, *fix, run, cwd=shop.root)
    assert "observed once" not in first.last.text

    rates.write_text("currency = yen\n")
    daemon("remember", content="Finish the move to euros", kind="task", priority="low")
    later = agent.run("From now on never round the rates. Check them.", run, run, cwd=shop.root)
    assert arrival(later, "[observed once") == 1
    assert "edited rates.txt\n    - currency = dollar\n    + currency = euro\n  passed: sh check.sh" in later.last.text
    assert arrival(later, "Finish the move to euros") == arrival(later, "if that is a standing rule") == 0
