"""Which row each of another tool's prompts is about, when its template is unknown.

A prompt that merely holds a row's text may be a longer case's. So the template is inferred, and must then fit exactly.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from orchestrator.common.text import canonical
from orchestrator.records.rows import Row

ROWS_THAT_VOTE = 30
FRAMES_TRIED = 10

_FIRST_MARK = 0xF0000
"""Private-use characters stand for the text and each variable of context."""


def prompts_of(rows: Sequence[Row], prompts: Collection[str]) -> dict[str, str]:
    """By row id, its prompt among these canonical ones, under the frame that fits the most rows."""
    votes, voters = Counter[str](), 0
    for row in rows:
        frames = set(_frames(row, prompts))
        votes.update(frames)
        if (voters := voters + bool(frames)) == ROWS_THAT_VOTE:
            break

    def fitting(frame: str) -> dict[str, str]:
        filled = {row.id: canonical(frame.translate(_values(row))) for row in rows}
        return {row: prompt for row, prompt in filled.items() if prompt in prompts}

    likeliest = sorted(votes, key=lambda frame: (-votes[frame], len(frame), frame))[:FRAMES_TRIED]
    return max(map(fitting, likeliest), key=len, default={})


def _values(row: Row) -> dict[int, str]:
    return dict(enumerate(map(canonical, (row.text, *row.context.values())), start=_FIRST_MARK))


def _frames(row: Row, prompts: Collection[str]) -> Iterator[str]:
    """Each prompt that holds the row's text with a mark for that, and then with marks for more and more context."""
    values = _values(row)
    for frame in (prompt for prompt in prompts if values[_FIRST_MARK] in prompt):
        for mark, value in values.items():
            if value and value in frame:
                yield (frame := frame.replace(value, chr(mark)))
