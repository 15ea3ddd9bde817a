import os
import sys

import pytest

# Set before either framework loads: tiny tensors gain nothing from threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("GLOG_v", "3")


@pytest.fixture(autouse=True)
def _tape_off_afterwards():
    """Importing an `ms_compat.py` that has `backward` starts the tape, for the whole process."""
    yield
    if internals := sys.modules.get("pt2ms.runtime.internals"):
        internals._switch_tape(False)
