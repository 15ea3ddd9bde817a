import pytest

from pt2ms.runtime.internals import _switch_grad, _switch_tape
from pt2ms.runtime.training.gradients import _TAPE_USERS


@pytest.fixture(autouse=True)
def tape():
    """A real `ms_compat` starts the tape on import. The tests share one, so each starts and stops it."""
    from pt2ms.runtime.training.tape import _start_tape

    _start_tape()
    yield
    _TAPE_USERS.clear()
    _switch_tape(False)
    _switch_grad(True)
