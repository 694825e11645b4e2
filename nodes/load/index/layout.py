"""Under which names a record target is sent the keys of the common record, and the source's fields."""

from collections.abc import Mapping, Sequence
from typing import Any

from haywain.config.reading import choose
from haywain.config.repository import STAMP, Repository
from haywain.errors import ConfigError
from haywain.field_names import is_name_of
from haywain.metadata.common import Common
from haywain.record import Fields

_OF_SOURCE = "fields."  # before the name of a source's field, to keep it apart from the common keys


class Layout:
    def __init__(self, repository: Repository, default_names: Mapping[str, Sequence[str]]) -> None:
        keys = [*Common.__struct_fields__, STAMP]
        self.names = {
            key: list(default_names.get(key, [key])) if repository.default_fields or key == STAMP else []
            for key in keys
        }
        for key, names in repository.fields.items():
            self.names[choose(key, keys, "`fields` names an unknown key of the common record,")] = names
        self.source_fields = sorted(repository.source_fields)
        self.unmet = set(self.source_fields)  # those that no record has had so far
        self.names |= {_OF_SOURCE + field: repository.source_fields[field] for field in self.source_fields}
        self.keys_by_name: dict[str, list[str]] = {}
        for key, names in self.names.items():
            for name in dict.fromkeys(names):
                self.keys_by_name.setdefault(name, []).append(key)
        if [self.keys_by_name[name] for name in self.names[STAMP]] != [[STAMP]]:
            raise ConfigError(f"Under `fields`, `{STAMP}` needs one field, which holds nothing else.")
        self._single = [(name, keys[0]) for name, keys in self.keys_by_name.items() if len(keys) == 1]
        self._shared = [(name, keys) for name, keys in self.keys_by_name.items() if len(keys) > 1]

    def arrange(self, common: dict[str, Any], stamp: str, fields: Fields) -> dict[str, Any]:
        """This adds to `common`. A name that several keys share gets a list of all their values."""
        common[STAMP] = stamp
        for key in ("year_from", "year_to"):
            if abs(common[key] or 0) >= 2**31:  # an index's integer would wrap round, or refuse the record
                common[key] = None
        for wanted in self.source_fields:
            found = [values for name, values in fields.items() if is_name_of(wanted, name)]
            common[_OF_SOURCE + wanted] = _merged(found)
            if found:
                self.unmet.discard(wanted)
        record = {name: common[key] for name, key in self._single}
        for name, keys in self._shared:
            record[name] = _merged([common[key] for key in keys])
        return record


def _merged(values: list[Any]) -> list[Any]:
    lists = (value if isinstance(value, list) else [value] for value in values if value is not None)
    return list(dict.fromkeys(value for some in lists for value in some))
