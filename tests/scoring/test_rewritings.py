"""No way of writing a right answer makes it a miss, and none makes a wrong answer a match."""

import json
import random
import unicodedata

import pytest

from orchestrator.metrics.answer_format import AnswerFormat
from orchestrator.scoring.parsing import Parsed, parse_reply
from orchestrator.scoring.replies import Reply, score_replies
from tests.samples import sample_of

LABELS = (
    *("BRG-7", "BRG-7A", "BRG7", "4.1", "4.10", "41", "2.50", "-5", "5", "007", "7", "C", "C#", "Misc.", "Misc"),
    *("Fitter's kit", "Fitters kit", '1/2" hose', "caf\u00e9", "cafe", "\u30dd\u30f3\u30d7", "\u30dc\u30f3\u30d7"),
    *("billing", "not billing", "order_status", "IMP-3"),
)
NUMBERS = {"4.1", "4.10", "41", "2.50", "-5", "5", "7"}
OLD_NAMES = {"IMP-3": "old-impeller", "billing": "charges"}
ALIASES = frozendict({"old-impeller": "imp-3", "charges": "billing"})
CUT_SHORT = ("MAX_TOKENS", "maxTokens", "length", "Content-Filtered", "FinishReason.MAX_TOKENS", "max_new_tokens")
TAGS = (
    ("<rationale>", "</rationale>"),
    *((f"<{name}>", f"</{name}>") for name in ("think", "thinking", "reasoning", "THINK", "thought", "scratchpad")),
    ("[THINK]", "[/THINK]"),
    ("\u25c1think\u25b7", "\u25c1/think\u25b7"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
)
AROUND_ITEM = ("{}", "**{}**", "*{}*", "`{}`", "__{}__", "\u201c{}\u201d", "- {}", "1. {}", "**`{}`**", "* **{}**")
AROUND_ITEM += ("\\(\\boxed{{{}}}\\)", "\u300e{}\u300f", "<|begin_of_box|>{}<|end_of_box|>")
AROUND_ALL = ("{}", "```\n{}\n```", "Answer: {}", "**Final answer:**\n{}", "<answer>{}</answer>", "\ufeff{}\r\n")
AROUND_ALL += ("{}<|eot_id|>", "{}</s>", "**Answer**\n{}", "Answer = {}", "It may be IMP-3.\n<answer>{}</answer>")
AROUND_JSON = ("{}", "```json\n{}\n```\nThat should do it.", "Here it is: {}", "<answer>\n{}\n</answer>")
FORMS = {
    "label": (None, None, None),
    "list": (None, None, ";"),
    "JSON label": ("answer", None, None),
    "JSON list": ("answer", None, ";"),
    "JSON objects": ("answer", "part", ";"),
    "bare objects": (None, "part", ";"),
}


def retyped(label, draw):
    label = draw.choice([label, OLD_NAMES.get(label, label)])
    at = draw.randrange(len(label) + 1)
    return draw.choice(
        [
            label,
            label.upper(),
            unicodedata.normalize("NFD", label),
            label.replace("'", "\u2019").replace('"', "\u201d").replace("-", draw.choice("\u2011\u2013\u2212")),
            label.replace(" ", "\u00a0"),
            label[:at] + draw.choice("\u200b\u00ad\u2060\u200e\ufeff") + label[at:],
            "".join(chr(ord(c) + 0xFEE0) if c.isascii() and c.isalnum() else c for c in label),
        ]
    )


def written(labels, form, draw):
    if not (form.field or form.item_field):
        around = draw.choice(AROUND_ITEM)
        items = [around.format(retyped(label, draw)) for label in labels]
        return draw.choice(AROUND_ALL).format(draw.choice(["; ", ";", "\n"]).join(items) or "none")
    items = [x if x in NUMBERS and draw.random() < 0.5 else json.dumps(retyped(x, draw)) for x in labels]
    items = [f'{{"qty": 2, "part": {item}}}' for item in items] if form.item_field else items
    value = f"[{', '.join(items)}]" if form.separator else items[0]
    return draw.choice(AROUND_JSON).format(f'{{"answer": {value}}}' if form.field else value)


def reasoned(answer, draft, draw):
    opening, closing = draw.choice(TAGS)
    thought = f"{opening}Maybe\n{draft}\nor {{not.{closing}"
    return draw.choice([answer, thought + answer, f"{thought}\n\n{answer}\n{thought}", f"{draft}\n{closing}\n{answer}"])


def pairs(form, draw):
    """A truth, and another answer."""
    while True:
        sizes = [draw.randrange(4) if form.separator else 1 for _ in range(2)]
        truth, other = (tuple(draw.sample(LABELS, size)) for size in sizes)
        near = (*truth[:-1], LABELS[LABELS.index(truth[-1]) ^ 1]) if truth else other
        if set(wrong := draw.choice([other, near])) != set(truth):
            yield truth, wrong


@pytest.mark.parametrize("kind", FORMS)
def test_a_reply_matches_exactly_when_its_final_answer_is_right(kind):
    field, item_field, separator = FORMS[kind]
    form = AnswerFormat(
        field=field, item_field=item_field, separator=separator, further_fields=(), schema=None, aliases=ALIASES
    )
    draw, cases = random.Random(kind), []
    for _, (truth, other) in zip(range(400), pairs(form, draw), strict=False):
        right, wrong = written(truth, form, draw), written(other, form, draw)
        opening, closing = draw.choice(TAGS)
        cases += [
            (truth, Reply(reasoned(right, wrong, draw), draw.choice([None, "end_turn", "END_TURN"])), 1),
            (truth, Reply(reasoned(wrong, right, draw)), 0),
            (truth, Reply(opening + right + draw.choice(["", closing, f"{closing}I cannot tell."])), 0),
            (truth, Reply(right, draw.choice(CUT_SHORT)), 0),
        ]
    sample = sample_of({"all": [truth for truth, _, _ in cases]})
    replies = {row.id: reply for row, (_, reply, _) in zip(sample.rows, cases, strict=True)}
    matches = score_replies(sample, replies, form=form, candidate="c", source="harness", lost={}).values("match")

    assert [case for row, case in zip(sample.rows, cases, strict=True) if matches[row.id] != case[2]] == []


def read_as(text, separator=None):
    form = AnswerFormat(field=None, separator=separator, further_fields=(), schema=None)
    return parse_reply(text, form, labels=frozenset(("b", "order_status", "r&d", "bolts, nuts", "a-1")))


@pytest.mark.parametrize(
    ("text", "label"),
    [("(B)", "B"), ("B)", "B"), ("B,", "B"), ("order\\_status", "order_status"), ("**R&amp;D**", "R&D")],
)
def test_brackets_and_escapes_come_off_a_known_label(text, label):
    assert read_as(text).items == (label,)
    assert read_as(text).decorated


@pytest.mark.parametrize(
    "text", ["(C)", "~~B~~", "(not) B", "B?", "<answer>B</answer><answer>A-1</answer>", "<answer>B</answer> is wrong"]
)
def test_a_reply_that_does_not_settle_on_a_label_stays_whole(text):
    assert read_as(text).items == (text,)


def test_a_list_may_end_with_and_or_be_one_label_that_holds_the_separator():
    assert read_as("B, and A-1.", ",").items == ("B", "A-1")
    assert read_as("Bolts, nuts", ",") == Parsed(items=("Bolts, nuts",))
