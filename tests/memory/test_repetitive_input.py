"""Long repetitive text costs no more than ordinary text of its length."""

import time

import pytest
from vectr.memory.knowledge.formats import html_sections, markdown_sections
from vectr.memory.lessons import Observed
from vectr.memory.lessons.episodes import episode_of


def seconds(work, text):
    started = time.process_time()
    work(text)
    return time.process_time() - started


def printed(output):
    return episode_of(Observed("bash", command="./run", rc=1, stdout_tail=output)).error_signatures


def typed(command):
    return episode_of(Observed("bash", command=command))


@pytest.mark.parametrize(
    ("work", "ordinary", "units"),
    [
        (html_sections, "<p>a</p>", ["<b", "<b ", '<a b="', '<b x=">" ', "<!--"]),
        (markdown_sections, "# a\nb\n\n", ["> # a\nb\n"]),
        (
            printed,
            "error: the key 12 is missing\n",
            ["\n", "token=$A", "AssertionError: assert " + "#" * 22 + " a bc\n"],
        ),
        (typed, "grep -n key a.py && ", ["mysql '", "<<a "]),
    ],
)
def test_repetitive_text_costs_what_ordinary_text_does(work, ordinary, units):
    def filled(unit):
        return unit * (16_000 // len(unit))

    limit = 6 * min(seconds(work, filled(ordinary)) for _ in range(2))
    # A first run that is slow by chance gets a second.
    assert [unit for unit in units if all(seconds(work, filled(unit)) > limit for _ in range(2))] == []


def test_text_after_a_tag_that_never_ends_is_kept_with_its_lines():
    sections = html_sections('<p>one</p>\n<a href="x\n<h1\nclass=t>Two</h1>\n<script>no</script><p>1 < 2</p>')
    assert [(each.heading, each.text.strip().split("\n")[-1]) for each in sections][-1] == ("Two", "1 < 2")
    assert sections[-1].lines[-1] == 5
