"""The keys of a JSON source."""

from haywain import jsonpaths
from nodes.extract.settings import ServiceSource


class JsonSource(ServiceSource, kw_only=True):
    def __post_init__(self) -> None:
        super().__post_init__()
        for key, selector in self.selectors().items():
            if fault := jsonpaths.fault_in(selector):
                raise ValueError(f"'{key}' is not valid JSONPath: {fault}")
