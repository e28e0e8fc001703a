import os
import signal
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from mlmts_c._kernels import runtime

os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture
def rng():
    return np.random.default_rng(20270102)


@pytest.fixture(params=runtime.INSTRUCTION_SETS)
def isa(request):
    """Run the test on each instruction set that this machine has."""
    before = runtime.instruction_set()
    runtime.select_instruction_set(request.param)
    yield request.param
    runtime.select_instruction_set(before)


@pytest.fixture
def ctrl_c():
    """`with ctrl_c():` presses Ctrl-C a moment into the block, which must then raise KeyboardInterrupt."""

    @contextmanager
    def pressed():
        before = signal.signal(signal.SIGALRM, signal.default_int_handler)  # SIGINT is ignored in a background job
        try:
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.2)
                yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, before)

    return pressed


@pytest.fixture(scope="session")
def aeon_data():
    """The folder of real datasets that aeon ships: BasicMotions, JapaneseVowels, Daphnet_S06R02E0 and others."""
    return Path(find_spec("aeon").origin).parent / "datasets" / "data"
