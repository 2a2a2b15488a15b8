import socket
from pathlib import Path

import pytest

from hw4 import treebanks


@pytest.fixture(scope="session", autouse=True)
def no_downloads():
    """Send every download, in subprocesses too, to a loopback port that refuses it."""
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("HW4_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture(scope="session")
def inputs():
    return Path(__file__).parent / "inputs"


@pytest.fixture(scope="session")
def twt():
    return treebanks.load("twt")


@pytest.fixture(scope="session")
def ewt():
    if not treebanks.EWT.on_disk():
        pytest.skip("EWT is neither in HW4_DATA nor in data/")
    return treebanks.load("ewt")
