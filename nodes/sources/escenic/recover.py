"""Gives a lost ledger its items back. An object of release 0.1.0 holds an item, but not its context."""

from haywain.batch import Item
from haywain.metadata.links import is_web
from nodes.load.repository.assemble import Assembler
from nodes.load.repository.model import Object
from nodes.sources.escenic.binaries import linked, stated_location
from nodes.sources.escenic.markup import database_names, name_of


class EscenicAssembler(Assembler):
    def recovered(self, item: Item, held: Object) -> Item:
        if held.provenance and held.provenance.input:
            return item
        content = item.xml()
        item.context, item.datestamp = {"aliases": database_names(content)}, content.get("last-modified")
        if (stated := stated_location(content)) and is_web(stated):
            item.context["binary"] = linked(stated)
        elif stated:
            item.context["lost"] = f"its file {stated}"
        if not all(map(name_of, content.iter("{*}relation"))):
            item.context["lost"] = "the targets of its relations"
        return item
