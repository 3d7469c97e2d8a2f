import gc
import os
import time

import probe
import pytest

os.environ["JAX_ENABLE_X64"] = "1"


@pytest.fixture(autouse=True, scope="module")
def every_buffer_is_freed_once():
    # The frameworks' own objects would make each collection take a tenth of a second.
    gc.freeze()
    before = probe.live_buffers()
    yield
    gc.collect()
    # JAX may let go of a buffer on a thread of its own, just after it has given its result.
    deadline = time.monotonic() + 10
    while probe.live_buffers() != before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert probe.live_buffers() == before
