"""Finds the workspace for DataFrames. The notebook in every user's workspace imports it from here."""

import os
from pathlib import Path


def config_file() -> Path:
    """$HAYWAIN_CONFIG, or else the sources.yaml in this folder or the nearest above it."""
    files = [folder / "sources.yaml" for folder in (Path.cwd(), *Path.cwd().parents)]
    return Path(os.environ.get("HAYWAIN_CONFIG") or next(filter(Path.exists, files), files[0]))
