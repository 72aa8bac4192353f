"""What the whole history showed at the draw that bears on every score."""

from collections.abc import Iterator

from orchestrator.common.text import counted
from orchestrator.common.wording import percent
from orchestrator.config.keys.history_keys import HistorySettings
from orchestrator.records.rows import Census


def history_warnings(history: HistorySettings, census: Census) -> Iterator[str]:
    if conflicts := census.conflicts:
        advice = "" if history.combine_rows else " If a case has a row for each label, set `history.combine_rows`."
        yield (
            f"Equal texts have different truths in {conflicts.rows:,} of the history's rows "
            f"({counted(conflicts.texts, 'text')}), so no model can match more than "
            f"{percent(min(conflicts.ceiling, 0.9999))} of the traffic.{advice}"
        )
    if (unjoined := census.unjoined) and history.categories.file:
        yield (
            f"{history.categories.file.path} has {counted(unjoined.ids, 'id')} that the history lacks, such as "
            f'"{unjoined.example}", and gives no category to {counted(unjoined.rows, "row")}. Has a spreadsheet '
            "changed its ids?"
        )
