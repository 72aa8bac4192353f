"""Which way round a history's dates are written."""

from collections.abc import Collection

from orchestrator.common.errors import InputError
from orchestrator.config.keys.history_keys import DateOrder
from orchestrator.dataset.history.dates import possible_orders, readings
from orchestrator.scaffold.questions import NONE, Ask, Question


def date_order(table: str, column: str, cells: Collection[str], ask: Ask) -> DateOrder | None:
    """None where the dates settle it themselves."""
    cells = sorted(cells)
    orders = possible_orders(cells)
    for cell in cells:
        if orders[0] not in readings(cell):
            raise InputError(
                f'"{column}" in {table} holds dates, but "{cell[:80]}" is not one, or is written another way round. '
                f"Mend it, name another column with --date, or pass --date {NONE}."
            )
    if len(orders) == 1:
        return None
    example = next(cell for cell in cells if len({readings(cell).get(order) for order in orders}) > 1)
    answer = ask(
        Question(
            text=f'"{column}" in {table} has dates such as "{example}". Which way round are they?',
            choices={order: f"{readings(example)[order]:%d %B %Y}" for order in orders},
            options="--date-order ORDER",
        )
    )
    return next(order for order in orders if order == answer)
