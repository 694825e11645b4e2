"""The keys of an XML source."""

from haywain import xpaths
from nodes.extract.settings import ServiceSource
from nodes.sources.xml.sru import asks_sru, with_paging


class XmlSource(ServiceSource, kw_only=True):
    def __post_init__(self) -> None:
        if self.next is None:
            self.url = [with_paging(url) if asks_sru(url) else url for url in self.url]
        super().__post_init__()
        for key, selector in self.selectors().items():
            if fault := xpaths.fault_in(selector):
                raise ValueError(f"'{key}' is not valid XPath: {fault}")
