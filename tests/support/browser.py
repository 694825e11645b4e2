"""A real Chromium."""

import os
import shutil
import subprocess

import orjson
import pytest
from lxml import html

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")


def json_shown_at(url, profile):
    """What a page's script has written into its body."""
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags += " disable-component-update dump-dom" + (" no-sandbox" if os.geteuid() == 0 else "")
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={profile}"]
    dumped = subprocess.run([*command, url], capture_output=True, timeout=120, check=True).stdout
    return orjson.loads(html.fromstring(dumped).body.text)
