"""Whether a reply's JSON fits the answer's schema."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from orchestrator.common.errors import InputError
from orchestrator.common.time_limits import timed_search


def schema_test(schema: Mapping[str, Any]) -> Callable[[Any], bool]:
    """A `pattern` is the user's program, so it runs against the clock."""
    search = cache(timed_search)

    def pattern(_validator: object, wanted: str, value: object, _schema: object) -> Iterator[ValidationError]:
        try:
            if isinstance(value, str) and not search(wanted)(value):
                yield ValidationError(f"does not match {wanted}")
        except TimeoutError:
            raise InputError(
                f"The pattern {wanted} in `prompt.answer_schema` takes too long, and was stopped. Simplify it."
            ) from None

    extend: Callable[..., type[Draft202012Validator]] = validators.extend
    return extend(Draft202012Validator, {"pattern": pattern})(schema).is_valid
