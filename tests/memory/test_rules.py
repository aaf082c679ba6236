"""The line that suggests saving a rule which a prompt lays down."""

import pytest
from vectr.memory.delivery import stated_rules

RULES = [
    "From now on never commit straight to main.",
    "fix the login test, and from now on run the linter first",
    "Going forward, write the commit messages in English",
    "Use pnpm going forward.",
    "In the future, ask me before you delete a file.",
    "\ufeffALWAYS run the tests before a commit\r\nThanks",
    "No, never use `any` in TypeScript!",
    "Looks good. Please don’t ever touch the generated files.",
    "Don't add emojis to commit messages again",
    "Stop adding comments that repeat the code.",
    "You must always sign your commits.",
    "Make sure to always update the changelog.",
    "Whenever you change the schema, regenerate the client.",
    "When you open a PR, always link the ticket.",
    "Can you always use type hints?",
    "We use pnpm in this repo, not npm.",
    "In this project we never use default exports.",
    "Remember: the staging database is shared.",
    "New rule: no force pushes.",
    "I prefer small commits over big ones.",
    "**Never** commit secrets",
    "Whenever you see that a test fails, run it once more.",
    "Going forward, tell me when the build breaks.",
    "Never merge while CI is broken.",
    "Two things:\n- never log tokens\n- fix the header",
]
OTHERS = [
    "Never mind, I found it.",
    "After every push CI fails with a timeout",
    "Going forward in the wizard crashes the page",
    "Every time you change the filter the list resets",
    "I always use the staging db and it fails",
    "Policy: AdminOnly is not applied",
    "always get a 404 on /login",
    "Add a check so we never write an empty file",
    "Never seen this error before",
    "Always fails on the second run.",
    "The callback never fires, and the total is always zero.",
    "We never close the connection in the retry path; fix it.",
    "Should we always run the migrations first?",
    "Reject dates in the future.",
    "In the future we might move to Postgres.",
    "For now, always return an empty list.",
    "Don't touch the tests.",
    "If the cart is empty, always return zero.",
    "Buyers close the app and never return to the shop.",
    "I don't see the button anymore",
    "Remember to update the changelog.",
    'Change the banner to "From now on, shipping is free. Never pay again."',
    "What does this mean?\n```\nNever run this as root.\n```",
    "Why?\n> From now on never use v1.",
    "It printed\napp_1 | WARN From now on the cache is off\nwarning: never call this twice\n# Always keep this sorted",
]


@pytest.mark.parametrize("prompt", RULES + OTHERS)
def test_a_rule_is_told_from_a_report_a_request_and_a_paste(prompt):
    assert bool(stated_rules(prompt)) == (prompt in RULES)


def is_suggested(notes, prompt, session="s"):
    return "vectr_remember" in notes.injected("user-prompt-submit", session, prompt=prompt)


def test_a_rule_gets_one_line_once_and_none_if_it_is_saved(notes):
    rule = "From now on never use npm for installs."
    assert len(notes.injected("user-prompt-submit", prompt=f"{rule} Always sign commits.").splitlines()) == 1
    assert not is_suggested(notes, rule)
    assert notes.stored() == {}
    saved = notes.remember("Do not use npm for installs.", kind="directive")
    assert not is_suggested(notes, rule, "next")
    assert is_suggested(notes, "From now on never use yarn for installs.", "next")
    assert is_suggested(notes, "From now on always use npm for installs.", "next")
    notes.call("revoke", note_id=saved, reason="wrong")
    assert is_suggested(notes, rule, "next")


def test_a_rule_that_is_saved_in_other_words_gets_none(notes, model):
    notes.with_model().remember("Direct commits to the main branch are forbidden; open a PR.", kind="directive")
    assert not is_suggested(notes, "From now on never push your commits straight to main.")
    assert is_suggested(notes, "From now on never put emojis in commits.")
