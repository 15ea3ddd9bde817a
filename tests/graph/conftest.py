import sys

import pytest
from harness import ms_compat


@pytest.fixture(autouse=True)
def _surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # A failed compilation leaves files behind.
    monkeypatch.setitem(sys.modules, "ms_compat", ms_compat)  # The compiler imports it again by name.
