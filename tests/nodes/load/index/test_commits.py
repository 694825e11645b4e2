import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from nodes.load.index.commits import commit_together


@pytest.mark.parametrize("fault", [None, OSError("down")])
def test_those_that_come_during_a_commit_share_the_next_one(fault):
    begun, may_end, commits = threading.Event(), threading.Event(), []

    def commit():
        commits.append(1)
        begun.set()
        may_end.wait()
        if fault and len(commits) > 1:
            raise fault

    with ThreadPoolExecutor(6) as pool:
        first = pool.submit(commit_together, "index", commit)
        begun.wait()
        later = [pool.submit(commit_together, "index", commit) for _ in range(5)]
        time.sleep(0.5)
        may_end.set()
    assert (len(commits), first.exception(), {one.exception() for one in later}) == (2, None, {fault})
