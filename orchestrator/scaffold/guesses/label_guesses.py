"""The spellings of labels that a draw would stop at: formatted numbers, and look-alikes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Literal

from orchestrator.common.labels import label_key, label_set, plain_number, ungrouped
from orchestrator.common.look_alikes import are_negligible, look_alikes
from orchestrator.common.text import counted
from orchestrator.common.wording import listed
from orchestrator.dataset.history.slips import formatted_number
from orchestrator.scaffold.questions import Ask, Question

PAIRS_SHOWN = 5


def number_labels(
    table: str, truths: Counter[str], baselines: Iterable[str], split_number: str | None, ask: Ask
) -> Literal["plain", "as_written"] | None:
    """None where no label could be a formatted number."""
    keys = label_set(truths)
    if split_number:
        example = split_number
        plain, as_written = f'"{ungrouped(example, ",")[:60]}"', "every comma parts two labels"
    elif example := formatted_number([*truths, *(b for b in baselines if label_key(plain_number(b)) in keys)]) or "":
        plain, as_written = f'"{plain_number(example)[:60]}"', "a code, which an answer must write in the same way"
    else:
        return None
    question = Question(
        text=f'{table} has answers such as "{example[:60]}". Is that a formatted number?',
        choices={"plain": f"yes, it is read as {plain}", "as_written": f"no, {as_written}"},
        options="--number-labels plain or --number-labels as_written",
    )
    return "plain" if ask(question) == "plain" else "as_written"


def similar_pairs(truths: Counter[str], baselines: Sequence[str]) -> dict[str, str]:
    """Each look-alike label, with the commonest spelling among the truths. Empty if they are not worth a question."""
    pairs = look_alikes([*(label for label, _ in truths.most_common()), *baselines])
    pairs = {label: twin for label, twin in pairs.items() if twin in truths}
    return {} if are_negligible(pairs, truths, baselines) else pairs


def are_one_label(table: str, pairs: Mapping[str, str], ask: Ask) -> bool:
    shown = [f'"{label[:40]}" beside "{twin[:40]}"' for label, twin in islice(pairs.items(), PAIRS_SHOWN)]
    question = Question(
        text=f"{table} has {counted(len(pairs), 'look-alike label')}, such as {listed(shown)}. Is each pair one label?",
        choices={
            "same": "they go in a table of aliases, from which you can delete any that differ",
            "different": "an answer must be the very one",
        },
        options="--similar-labels same or --similar-labels different",
    )
    return ask(question) == "same"
