"""Lets Bonobo 0.6.4 start on today's Python.

The `bonobo` command imports Bonobo before any of our code, so `haywain_bonobo.pth` loads this module
when Python starts. It changes nothing until something imports Bonobo or runs a pipeline.
"""

import os
import sys


class _BeforeBonobo:
    """An import finder that finds nothing, and only watches for Bonobo's name."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "bonobo":
            _patch()


def _patch() -> None:
    import collections.abc
    import logging
    import warnings

    import markupsafe

    vars(collections).setdefault("Iterable", collections.abc.Iterable)
    vars(markupsafe).setdefault("soft_unicode", markupsafe.soft_str)  # for Jinja 2
    logging.PercentStyle._defaults = None  # type: ignore[attr-defined]  # mondrian skips __init__
    warnings.filterwarnings("ignore", message=".*pkg_resources")
    warnings.filterwarnings("ignore", category=SyntaxWarning, module=".*site-packages")


sys.meta_path.insert(0, _BeforeBonobo())

# `python pipelines/oai.py` is about to put that folder first on the path, where json.py and xml.py would
# hide the standard library's packages. One that is already imported cannot be hidden.
if "pipelines" in "".join(sys.argv[:1]) or os.path.exists("../pipelines/json.py"):  # noqa: PTH110
    __import__("json")
    __import__("xml")
