"""The reference pages name exactly the commands, options, keys and reason codes that the code has."""

import ast
import re

import click
import msgspec
import pytest

from haywain import plugins
from haywain.app.cli import main
from haywain.config.common import Condition, Rules, Vocabulary
from haywain.config.connection import Connection
from haywain.config.includes import _SECTIONS
from haywain.config.publish import Publisher
from haywain.config.push import Push, Senders
from haywain.config.reading import keys_of
from haywain.config.repository import Handles, Repository
from haywain.config.source import Source
from nodes.sources.mets.settings import Folders
from tests.support.workspace import PROJECT

TYPE_HEADINGS = {
    "oai": "OAI-PMH",
    "iiif": "IIIF",
    "rss": "Feeds",
    "json": "JSON and XML",
    "xml": "JSON and XML",
    "table": "Tables",
    "marc": "MARC files",
    "mets": "METS",
    "escenic": "Escenic",
}

# A reason code is a text in capitals. One of a single word counts only where it is used as a reason.
TAKES_A_REASON = {"RecordError", "Excluded", "Busy", "Problem", "set_aside"}
NOT_A_REASON = re.compile(
    r"(SQLITE|HAYWAIN|JUPYTER|REQUESTS|XML|CERT|HS)_.*|CONTENT_LENGTH|SERVER_PROTOCOL"
    r"|ALT_IDS|COLLECTION_POLICY|CONTROL_GROUP|URL_OR_PATH|RELATIONS_CAN_BE_REPLACED|METS|REDACTED"
)


def tables(page):
    """For each heading, what its tables quote in their first cells, each with the cell beside it."""
    sections = re.findall(r"^## ([^\n]*)\n(.*?)(?=^## |\Z)", (PROJECT / page).read_text(), re.M | re.S)
    return {
        heading: {
            name: second
            for first, second in re.findall(r"^\| (`[^|]*) \|([^|]*)\|", text, re.M)
            for name in re.findall(r"`([^` ]+)[^`]*`", first)
        }
        for heading, text in sections
    }


def test_commands_md_has_each_command_with_its_options():
    documented = tables("docs/commands.md")
    shared = set(documented.pop("What commands share"))
    assert shared == {"--config", "--tag"}
    commands = {name: main.get_command(None, name) for name in main.list_commands(None)}
    options = {
        f"haywain {name}": {
            flag for one in command.params if isinstance(one, click.Option) for flag in one.opts
        }
        for name, command in commands.items()
    }
    assert {heading: set(rows) for heading, rows in documented.items()} == {
        heading: flags - shared for heading, flags in options.items()
    }


def defaults(struct, base=None):
    values = {field.encode_name: field.default for field in msgspec.structs.fields(struct)}
    return {key: values[key] for key in keys_of(struct) if not base or key not in keys_of(base)}


def keys_by_heading():
    ours = [path.stem for path in PROJECT.glob("pipelines/[!_]*.py")]
    return [
        ("The top level", dict.fromkeys(_SECTIONS)),
        ("Every source", defaults(Source, Connection)),
        ("Reaching a provider", defaults(Connection)),
        *((TYPE_HEADINGS[type], defaults(plugins.load("pipelines", type).settings, Source)) for type in ours),
        ("Folders of a batch set", defaults(Folders)),
        ("Vocabulary", dict.fromkeys(keys_of(Vocabulary))),
        ("Rules", dict.fromkeys(keys_of(Rules) + keys_of(Condition))),
        ("Pushes", defaults(Push)),
        ("Senders of pushes", defaults(Senders)),
        ("Publishing", defaults(Publisher)),
        ("Repositories and indexes", defaults(Repository)),
        ("Handles", defaults(Handles)),
    ]


def test_keys_md_has_each_key_with_its_default():
    documented = tables("docs/keys.md")
    assert set(documented) == {heading for heading, _ in keys_by_heading()}
    for heading, keys in keys_by_heading():
        assert set(documented[heading]) == set(keys), heading
        for key, default in keys.items():
            if isinstance(default, int | float | str) and default != "":
                assert documented[heading][key].strip(" `").lower() == str(default).lower(), (heading, key)


def texts(*trees):
    nodes = (node for tree in trees for node in ast.walk(tree))
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def reasons_in(tree):
    yield from (text for text in texts(tree) if re.fullmatch(r"[A-Z]{2,}(_[A-Z]+)+", text))
    for node in ast.walk(tree):
        used = set()
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in TAKES_A_REASON:
            used = {one.value for one in node.args if isinstance(one, ast.Constant)}
        elif isinstance(node, ast.keyword) and node.arg == "reason":
            used = texts(node.value)
        elif isinstance(node, ast.Assign):
            names = set(re.findall(r"\w+", ast.unparse(node.targets[0])))
            used = texts(node.value) if "reason" in names else texts(node.value) & names
        yield from (text for text in used if re.fullmatch(r"[A-Z]{4,}", str(text)))


def test_reasons_md_has_each_reason_code():
    files = [*PROJECT.glob("haywain/**/*.py"), *PROJECT.glob("nodes/**/*.py")]
    trees = [
        ast.parse(file.read_text()) for file in files if "metadata" not in file.relative_to(PROJECT).parts
    ]
    codes = {code for tree in trees for code in reasons_in(tree) if not NOT_A_REASON.fullmatch(code)}
    assert {code for rows in tables("docs/reasons.md").values() for code in rows} == codes


@pytest.mark.parametrize("name", main.list_commands(None))
def test_help_says_which_kind_of_set_it_means(name):
    command = main.get_command(None, name)
    text = " ".join(command.get_help(click.Context(command, terminal_width=1000)).split())
    assert not re.findall(r"\S+ (?<!OAI-PMH )(?<!batch )(?<!ingest )sets?\b", text)
