"""Records as MODS 3.8."""

from nodes.load.mods.crosswalk import check_crosswalk
from nodes.load.mods.document import to_mods
from nodes.load.mods.dublin_core import to_dublin_core
from nodes.load.mods.export import write_mods

__all__ = ["check_crosswalk", "to_dublin_core", "to_mods", "write_mods"]
