"""The files of a new workspace."""

import json
from pathlib import Path

from haywain.app.onboarding import schema

_CONFIG = """\
# yaml-language-server: $schema={schema}

defaults:                      # for every source
  {contact}

# repositories:
#   main:
#     type: fedora
#     url: http://localhost:8080/fcrepo/rest
#     username: fedoraAdmin
#     password_env: FEDORA_PASSWORD

# `haywain add URL --name NAME` writes an entry here, and `haywain check` checks one that you write.
sources:
"""


def start_workspace(config: Path, contact: str | None = None) -> list[Path]:
    """Returns the files that it wrote. Only the schema is ever replaced."""
    line = (
        f"contact: {json.dumps(contact)}"
        if contact
        else "# contact: me@example.org    # so that providers can reach you"
    )
    written = _create(config, _CONFIG.format(schema=schema.FILE_NAME, contact=line).encode())
    path, text = config.with_name(schema.FILE_NAME), schema.schema_text().encode()
    if not path.exists() or path.read_bytes() != text:
        path.write_bytes(text)
        written.append(path)
    return written + create_notebook(config)


def notebook_path(config: Path) -> Path:
    return config.parent / "notebooks" / "inspect.ipynb"


def create_notebook(config: Path) -> list[Path]:
    return _create(notebook_path(config), Path(__file__).with_name("inspect.ipynb").read_bytes())


def _create(path: Path, content: bytes) -> list[Path]:
    if path.exists():
        return []
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return [path]
