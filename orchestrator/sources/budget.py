"""`max_spend_usd`: money is set aside before each call or job, so the cap holds with many in flight."""

import threading

from orchestrator.common.errors import EvaluationError
from orchestrator.common.wording import money


class SpendLimitError(EvaluationError):
    """The next call or job could take the run past its cap."""


class Budget:
    def __init__(self, cap: float | None) -> None:
        self._cap = cap
        self._spent = 0.0
        self._held: list[float] = []
        self._changed = threading.Condition()

    @property
    def spent(self) -> float:
        return self._spent

    def hold(self, most: float) -> None:
        """Set aside the most that something can cost, waiting for calls in flight to show what they did."""
        with self._changed:
            while self._cap is not None and self._spent + sum(self._held) + most > self._cap:
                if not self._held:
                    raise SpendLimitError(
                        f"Stopped at {money(self._spent, 'USD')}: the next step could cost {money(most, 'USD')}, "
                        f"and max_spend_usd is {self._cap:g}. Nothing is lost; raise it and run again to go on."
                    )
                self._changed.wait()
            self._held.append(most)

    def spend(self, amount: float, *, held: float | None = None) -> None:
        with self._changed:
            if held is not None:
                self._held.remove(held)
            self._spent += amount
            self._changed.notify_all()
