"""What is a record of its own is no part of another, whether or not it is published."""

from typing import Any

from nodes.extract.filter_names import asked_for


def may_nest(selector: str) -> bool:
    return ".." in selector or "|" in selector


class Selection:
    """The records that a selector takes and those that its filter rejects, each without those within it."""

    def __init__(self, taken: list[Any], rejected: list[Any], selector: str) -> None:
        chosen = {id(one): one for one in taken}  # `..` may reach a value by several ways
        others = {id(one): one for one in rejected if isinstance(one, dict)}
        if "..[?" in selector:  # which meets every value, so only those that have the filter's names count
            others = {key: one for key, one in others.items() if asked_for(selector, one) & one.keys()}
        self._records = {key for key, one in (chosen | others).items() if isinstance(one, dict)}
        self._within = set[int]()
        self.taken = [self._own_part(one) for one in chosen.values()]
        self.nested = len(self._within.intersection(chosen))
        self.rejected = [self._own_part(one) for one in others.values()]
        self.left_out = [one for key, one in others.items() if key not in self._within]

    def _own_part(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._own_part(one) for name, one in value.items() if not self._is_record(one)}
        if isinstance(value, list):
            return [self._own_part(one) for one in value if not self._is_record(one)]
        return value

    def _is_record(self, value: Any) -> bool:
        if is_record := id(value) in self._records:
            self._within.add(id(value))
        return is_record
