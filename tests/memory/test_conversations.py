import random

import pytest
from support.notes import on_disk
from vectr.memory import ConversationMemory

SYSTEM = {"role": "system", "content": "Be brief."}
TOPICS = "gardening chess volcanoes jazz sailing pottery comets cycling bread owls".split()


def user(text, **more):
    return {"role": "user", "content": text, **more}


def assistant(content, **more):
    return {"role": "assistant", "content": content, **more}


def chatter():
    return [
        turn for topic in TOPICS for turn in (user(f"Tell me about {topic}."), assistant(f"Lots to say of {topic}."))
    ]


def test_an_answer_comes_back_with_its_question_and_constraints_always_do(model):
    asked, answer = assistant("Which city does your sister live in?"), user("Porto, since last spring.")
    rule, pin = user("Never use tabs in YAML."), user("Call me Sam.", pinned=True)
    history = [
        SYSTEM,
        rule,
        pin,
        user("I've never seen snow."),
        asked,
        answer,
        *chatter(),
        user("Where is my sibling's home?"),
    ]
    kept = ConversationMemory("a", top_k=2, recent=2).compact(history)
    assert kept == [SYSTEM, rule, pin, asked, answer, *history[-3:]] and kept[1] is rule
    assert answer in ConversationMemory("a").search("sister's town", 2)
    assert ConversationMemory("a", max_tokens=55).compact(history) == [SYSTEM, rule, pin, history[-1]]
    assert ConversationMemory("a").forget() == len(history) - 1 and b"Porto" not in on_disk()


def exchange(number, shape):
    if shape == "openai":
        calls = [{"id": f"c{number}{side}", "function": {"name": "look", "arguments": "{}"}} for side in "ab"]
        results = [{"role": "tool", "tool_call_id": call["id"], "content": TOPICS[number % 10]} for call in calls]
        return [assistant(None, tool_calls=calls), *results]
    result = {"type": "tool_result", "tool_use_id": f"c{number}", "content": f"You must see {TOPICS[number % 10]}"}
    return [assistant([{"type": "tool_use", "id": f"c{number}", "name": "look", "input": {}}]), user([result])]


@pytest.mark.parametrize("passing", ["everything", "the last result", "only what is new"])
def test_random_runs_store_each_turn_once_and_part_no_call_from_its_result(notes, passing):
    chance, history, exchanges, sent = random.Random(0), [], [], []
    for number in range(40):
        new = [assistant("Fine."), user(chance.choice(["yes", *TOPICS]) + f" {number}" * (passing != "everything"))]
        if chance.random() < 0.5:
            exchanges.append(new := exchange(number, chance.choice(["openai", "anthropic"])))
        history += new
        given = {"everything": history, "the last result": sent + new}.get(passing, new)
        limits = {"top_k": chance.randrange(4), "recent": chance.randrange(4), "max_tokens": chance.choice([None, 120])}
        sent = notes.call("conversations/c/compact", messages=given, **limits)["messages"]
        rest = iter(history)
        assert sent[-1] == history[-1] and all(message in rest for message in sent)
        assert all(len({message in sent for message in each}) == 1 for each in exchanges)
    assert notes.http.delete("/v1/conversations/c").json["deleted"] == len(history)


def test_an_edited_turn_replaces_what_followed_and_a_replay_changes_nothing(notes):
    history = chatter()
    for messages in (history, history[:4], [*history[:10], user("Tell me about llamas.")]):
        assert notes.call("conversations/c/compact", messages=messages, recent=99)["messages"] == messages
    assert notes.call("conversations/c/search", query="owls")["messages"] == []
    assert "Message 0" in notes.refused("conversations/c/compact", messages=[{"content": "who?"}])


def test_an_edit_in_a_compacted_history_drops_no_turn_that_was_only_left_out(notes):
    history, edited = chatter(), user("Tell me about llamas.")
    notes.call("conversations/c/compact", messages=history)
    for given in ([*history[2:5], edited], [*history[-3:], user("Or alpacas.")]):
        assert notes.call("conversations/c/compact", messages=given, recent=99)["messages"] == [*history, given[-1]]


def test_a_question_about_a_speaker_finds_what_she_said_and_not_who_named_her(model):
    greetings = [f"Ben: {each}, Ada! Good to hear from you, Ada." for each in ("Hello", "Morning", "Evening", "Hi")]
    said = ["Ada: Lovely weather today.", "Ada: The train was late again.", "Ada: I had soup for lunch."]
    said.insert(1, answer := "Ada: I mend teeth at the clinic in town, five days a week.")
    memory = ConversationMemory("friends")
    memory.compact([{"role": "user", "content": text} for pair in zip(greetings, said, strict=True) for text in pair])
    assert memory.search("What is Ada's profession?", limit=1)[0]["content"] == answer
