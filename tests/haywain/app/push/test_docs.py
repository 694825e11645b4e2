"""The examples of docs/push.md, as they stand there."""

import os
import re
import shutil
import subprocess

import pytest

from tests.support.workspace import PROJECT


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_curl_examples_print_what_the_page_shows(workspace, start):
    page = (PROJECT / "docs" / "push.md").read_text()
    workspace.write("sources.yaml", re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    env = {"PUSH_TOKEN": "sesame", "no_proxy": "127.0.0.1"}
    service = start(workspace, env=env)
    examples = re.findall(r"^\$ (.*(?:\n  .*)*)\n(.*\n)", page, re.MULTILINE)
    assert len(examples) == page.count("$ curl") > 0
    for command, shown in examples:
        command = command.replace(":8000", f":{service.port}")
        assert subprocess.check_output(command, shell=True, env=os.environ | env, text=True) == shown
    assert service.stop() == 0
    assert workspace.titles("news") == {"news-17": "The map room reopens"}
    assert list(workspace.titles("manuscripts").values()) == ["Book of fixed stars"]
