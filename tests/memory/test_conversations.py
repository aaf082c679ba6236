import random

import pytest
from support.notes import on_disk
from vectr.memory import ConversationMemory
from vectr.memory.conversations.ranking import in_second_person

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
    asked = assistant("Which city does your sister live in?")
    answer = user("Porto, since last spring.")
    rule = user("Never use tabs in YAML.")
    pin = user("Call me Sam.", pinned=True)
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
    chance = random.Random(0)
    history = []
    exchanges = []
    sent = []
    for number in range(40):
        # Only a caller that passes everything may repeat itself word for word.
        suffix = "" if passing == "everything" else f" {number}"
        new = [assistant("Fine."), user(chance.choice(["yes", *TOPICS]) + suffix)]
        if chance.random() < 0.5:
            new = exchange(number, chance.choice(["openai", "anthropic"]))
            exchanges.append(new)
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
    history = chatter()
    edited = user("Tell me about llamas.")
    notes.call("conversations/c/compact", messages=history)
    for given in ([*history[2:5], edited], [*history[-3:], user("Or alpacas.")]):
        assert notes.call("conversations/c/compact", messages=given, recent=99)["messages"] == [*history, given[-1]]


def test_a_question_about_a_speaker_finds_what_she_said_and_not_who_named_her(model):
    greetings = [f"Ben: {each}, Ada! Good to hear from you, Ada." for each in ("Hello", "Morning", "Evening", "Hi")]
    answer = "Ada: I mend teeth at the clinic in town, five days a week."
    said = ["Ada: Lovely weather today.", answer, "Ada: The train was late again.", "Ada: I had soup for lunch."]
    memory = ConversationMemory("friends")
    memory.compact([{"role": "user", "content": text} for pair in zip(greetings, said, strict=True) for text in pair])
    assert memory.search("What is Ada's profession?", limit=1)[0]["content"] == answer


def said(*texts):
    return [(assistant if number % 2 else user)(text) for number, text in enumerate(texts)]


def compacted(notes, messages, **limits):
    return notes.call("conversations/c/compact", messages=messages, **{"recent": 999, "top_k": 0} | limits)["messages"]


def searched(notes, query):
    return notes.call("conversations/c/search", query=query)["messages"]


OPENING = said("hi", "hello", "continue", "Done.", "thanks", "Any time.", "more", "No more.")


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize("repeated", [2, 3, pytest.param(5, marks=pytest.mark.full), 7])
def test_new_turns_that_repeat_the_opening_delete_nothing(notes, repeated, at_once):
    history = OPENING + chatter()
    for messages in [history] if at_once else [history[:4], history[4:]]:
        compacted(notes, messages)
    given = [*OPENING[:repeated], user("Tell me about llamas.")]
    context = compacted(notes, given)
    assert all(user(f"Tell me about {topic}.") in searched(notes, topic) for topic in [*TOPICS, "llamas"])
    if repeated <= 2:
        assert context == history + given


def test_a_turn_that_was_set_aside_is_stored_once_when_the_history_returns_to_it(notes):
    history = chatter()[:8]
    edited = [*history[:4], user("Tell me about llamas.")]
    for messages in (history[:2], history, edited, history):
        assert compacted(notes, messages, top_k=5) == messages
    assert searched(notes, "llamas") == [edited[-1]]
    assert notes.http.delete("/v1/conversations/c").json["deleted"] == len(history) + 1


@pytest.mark.parametrize(("kept", "first_length"), [(0, 1), (1, 3), (2, 3)])
def test_a_history_whose_opening_was_edited_is_stored_once_as_it_grows(notes, kept, first_length):
    history = chatter()
    edited = [*history[:kept], *said("Llamas?", "Woolly.", "Alpacas?", "Softer.", "Why?", "Luck.")]
    compacted(notes, history)
    for length in range(first_length, len(edited) + 1, 2):
        assert compacted(notes, edited[:length]) == history + edited[:length]


def test_a_long_exchange_that_is_sent_again_is_a_retry(notes):
    compacted(notes, chatter())
    exchange = said("How do tides work?", "The moon pulls at the sea. " * 20)
    assert compacted(notes, exchange) == compacted(notes, exchange) == chatter() + exchange


@pytest.mark.parametrize("passing", ["everything", "the last result", "only what is new"])
@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.full), 32])
def test_a_repetitive_conversation_is_stored_as_a_plain_list_would_hold_it(notes, passing, seed):
    chance = random.Random(seed)
    history = said("hi", "hello", "Plan my trip.", "Where to?")
    stock = [said("hi", "hello"), said("continue", "Done."), said("continue", "Done."), said("yes", "Done.")]
    sent = compacted(notes, history)
    for number in range(20):
        new = chance.choice([*stock, said(f"Question {number}", f"Answer {number}")])
        if number and chance.random() < 0.3:
            new = new + said("continue" if passing == "only what is new" else f"And {number}?", f"So {number}.")
        history = history + new
        given = {"everything": history, "the last result": sent + new}.get(passing, new)
        recent = chance.randrange(2, 9)
        sent = compacted(notes, given, recent=recent)
        assert sent == history[-recent - 1 :]
        if chance.random() < 0.2 and passing == "everything":
            assert compacted(notes, history) == history
    assert compacted(notes, history) == history
    assert notes.http.delete("/v1/conversations/c").json["deleted"] == len(history)


@pytest.mark.parametrize(
    ("question", "asked"),
    [
        ("When will Will move?", "When will you move?"),
        ("Will Ada pay the bill in May?", "Will you pay the bill in May?"),
        ("Will said what about Bill's grant?", "you said what about your grant?"),
        ("what is ada's job, and did ada like it", "what is your job, and did you like it"),
        ("Did May mark it on 3 May?", "Did you mark it on 3 May?"),
        ("Mark the date. Grant access. May I?", None),
        ("who will support the bill's author", None),
    ],
)
def test_only_a_name_is_taken_for_a_speaker(question, asked):
    speakers = {"ada", "will", "bill", "may", "mark", "grant", "support"}
    assert in_second_person(question, speakers) == (asked or question)


def test_the_verb_will_does_not_favour_what_will_said(notes):
    turns = [user("The parcel comes on Monday.", name="Ada"), *[user("Fine.", name="Ada")] * 5]
    compacted(notes, [*turns, user("The parcel is a heavy brown one.", name="Will")])
    assert searched(notes, "When will the parcel get here?")[0] == searched(notes, "When does the parcel get here?")[0]
    assert searched(notes, "When will the parcel get here?")[0]["name"] == "Ada"
    assert searched(notes, "What did Will say of the parcel?")[0]["name"] == "Will"
