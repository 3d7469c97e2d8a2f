"""Whatever happens, memory stays while it is used and is released once."""

import ctypes
import gc
import subprocess
import sys
import textwrap
import threading
import weakref

import dlpack_ctypes as dl
import numpy as np
import pytest
from cases import Counted, Foreign, Gives, address_of, struct_in

BYTES = bytearray(range(4))
both_versions = pytest.mark.parametrize("max_version", [None, (1, 0)])
both_structs = pytest.mark.parametrize("legacy", [False, True])


@both_versions
def test_an_unconsumed_capsule_releases_once(max_version):
    source = Counted(bytearray(4))
    capsule = source.take().__dlpack__(max_version=max_version)
    gc.collect()
    assert source.released == 0
    del capsule
    gc.collect()
    gc.collect()
    assert source.released == 1


@both_versions
@pytest.mark.parametrize("consume", [np.from_dlpack, dl.from_dlpack])
def test_data_outlives_the_capsule_and_the_source(consume, max_version):
    source = Counted(bytearray(BYTES))
    consumer = consume(Gives(source.take().__dlpack__(max_version=max_version)))
    gc.collect()
    assert (consumer.tolist(), source.released) == ([0, 1, 2, 3], 0)
    del consumer
    dl.sweep()
    assert source.released == 1


def test_each_export_holds_the_memory():
    source = Counted(bytearray(BYTES))
    with source.take() as tensor:
        arrays = [np.from_dlpack(tensor) for _ in range(3)]
    while arrays:
        assert (arrays.pop().tolist(), source.released) == ([0, 1, 2, 3], 0)
        dl.sweep()
    assert source.released == 1


def test_a_chain_of_exports_goes_in_one_sweep():
    source = Counted(bytearray(4))
    tensor = source.take()
    for _ in range(50):
        tensor = dl.from_dlpack(tensor)
    del tensor
    dl.sweep()
    assert source.released == 1


def test_exports_are_released_without_a_collection():
    gc.disable()
    try:
        kept = [np.from_dlpack(dl.from_buffer(BYTES)) for _ in range(320)]
        sources = [Counted(bytearray(1)) for _ in range(200)]
        for source in sources:
            np.from_dlpack(source.take())
    finally:
        gc.enable()
    assert sum(source.released for source in sources) >= 200 - len(kept) // 16


@both_structs
def test_close_deletes_once_and_refuses_use(legacy):
    foreign = Foreign(address_of(BYTES), legacy=legacy)
    tensor = foreign.adopt()
    tensor.close()
    tensor.close()
    assert (foreign.deleted, tensor.closed, str(tensor)) == (1, True, "closed tensor")
    uses = [
        tensor.tolist,
        tensor.tobytes,
        tensor.copy,
        tensor.to_raw,
        tensor.__dlpack__,
    ]
    for use in [*uses, lambda: tensor.shape, lambda: tensor.data, lambda: tensor[0]]:
        with pytest.raises(ValueError, match="closed"):
            use()


def test_an_error_does_not_delay_close():
    foreign = Foreign(address_of(BYTES), flags=1)
    errors = []
    with foreign.adopt() as tensor:
        for use in (
            lambda: tensor[9],
            lambda: tensor.__setitem__(0, 1),
            tensor.to_legacy_raw,
        ):
            with pytest.raises((IndexError, TypeError, BufferError)) as error:
                use()
            errors.append(error)
    assert foreign.deleted == 1


@both_structs
def test_a_null_deleter_is_not_called(legacy):
    foreign = Foreign(address_of(BYTES), legacy=legacy)
    foreign.managed.deleter = type(foreign.managed.deleter)()
    with foreign.adopt() as tensor:
        assert tensor.tolist() == [0, 1, 2, 3]
    assert foreign.deleted == 0


def test_another_major_version_is_only_deleted():
    foreign = Foreign(8, ndim=3)
    foreign.managed.version = (2, 7)
    foreign.managed.dl_tensor.shape = ctypes.cast(8, ctypes.POINTER(ctypes.c_int64))
    with pytest.raises(BufferError, match=r"expected DLPack version 1\.x, got 2\.7"):
        dl.from_dlpack(foreign.capsule())
    assert foreign.deleted == 1


@both_structs
def test_a_capsule_is_consumed_once(legacy):
    foreign = Foreign(address_of(BYTES), legacy=legacy)
    capsule = foreign.capsule()
    dl.from_dlpack(capsule).close()
    with pytest.raises(ValueError, match="consumed before"):
        dl.from_dlpack(capsule)
    assert foreign.deleted == 1


@pytest.mark.parametrize(
    "wrong", [{"dtype": "float"}, {"shape": (5,)}, {"shape": (1.5,)}, {"device": "gpu"}]
)
def test_a_refused_address_is_released(wrong):
    released = []
    arguments = {"dtype": "uint8", "shape": (4,), "size": 4, **wrong}
    with pytest.raises((ValueError, TypeError)) as error:
        dl.from_pointer(
            address_of(BYTES), release=lambda: released.append(1), **arguments
        )
    assert released == [1]
    del error
    gc.collect()
    assert released == [1]


def test_a_refused_buffer_is_unlocked():
    buffer = bytearray(3)
    with pytest.raises(ValueError, match="whole number") as _kept:
        dl.from_buffer(buffer, "int16")
    buffer.append(0)


def test_a_buffer_is_locked_until_its_consumers_are_done():
    buffer = bytearray(4)
    array = np.from_dlpack(dl.from_buffer(buffer))
    gc.collect()
    with pytest.raises(BufferError):
        buffer.append(0)
    del array
    dl.sweep()
    buffer.append(0)


def test_a_buffer_that_holds_its_own_tensor_is_collected():
    buffer = type("Buffer", (bytearray,), {})(4)
    buffer.tensor, gone = dl.from_buffer(buffer), weakref.ref(buffer)
    del buffer
    gc.collect()
    assert gone() is None


def test_a_finalizer_in_a_cycle_never_reads_released_memory():
    seen = []

    class User:
        def __del__(self):
            seen.append(self.tensor.closed or self.tensor.tolist() == [0, 1, 2, 3])

    tensor = Counted(bytearray(BYTES)).take()
    user = User()
    user.tensor, user.cycle = tensor, user
    del tensor, user
    gc.collect()
    assert seen == [True]


@pytest.mark.parametrize("data", [None, 0x1000, 0x7F00_0000_0000])
def test_a_consumer_that_changes_data_is_not_done(data):
    source = Counted(bytearray(4))
    managed = dl.DLManagedTensor.from_address(source.take().to_legacy_raw())
    managed.dl_tensor.data = data
    gc.collect()
    assert source.released == 0
    managed.deleter(managed)
    gc.collect()
    assert source.released == 1


def test_the_deleter_runs_on_a_native_thread():
    source = Counted(bytearray(4))
    managed = dl.DLManagedTensorVersioned.from_address(source.take().to_raw())
    libc, thread = ctypes.CDLL(None), ctypes.c_void_p()
    start = ctypes.byref(thread), None, managed.deleter, ctypes.byref(managed)
    assert libc.pthread_create(*start) == 0
    assert libc.pthread_join(thread, None) == 0
    gc.collect()
    assert source.released == 1


def test_threads_export_and_sweep_at_once():
    sources = [Counted(bytearray(BYTES)) for _ in range(2000)]
    wrong = []

    def work(share):
        for source in share:
            array = np.from_dlpack(source.take())
            dl.sweep()
            if source.released or array.tolist() != [0, 1, 2, 3]:
                wrong.append(source)

    threads = [threading.Thread(target=work, args=(sources[n::4],)) for n in range(4)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    sys.setswitchinterval(interval)
    dl.sweep()
    assert not wrong
    assert {source.released for source in sources} == {1}


def test_an_empty_export_has_a_deleter():
    released = []
    tensor = dl.from_pointer(None, "float32", (0,), release=lambda: released.append(1))
    assert struct_in(tensor.__dlpack__()).deleter
    assert np.from_dlpack(tensor).shape == (0,)
    tensor.close()
    dl.sweep()
    assert released == [1]


def run_alone(program):
    """What a program prints in a process of its own, which must end quietly."""
    start = "import ctypes, gc, numpy as np, dlpack_ctypes as dl, cases\n"
    command = [sys.executable, "-X", "dev", "-c", start + textwrap.dedent(program)]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_a_pending_exception_survives():
    printed = run_alone("""
        def fails(action, **options):
            source = cases.Counted(bytearray(4), **options)
            try:
                action(source)
            except Exception as error:
                print(type(error).__name__)
            gc.collect()
            print(source.released)

        fails(lambda it: np.from_dlpack(it.take()), dtype="bfloat16", shape=(2,))
        fails(lambda it: np.from_dlpack(it.take())[100])
        fails(lambda it: [it.take().__dlpack__(), 1 / 0])
        fails(lambda it: [dl.from_dlpack(it.take()), 1 / 0])
        foreign = cases.Foreign(8)
        fails(lambda it: [it.take(), foreign.adopt(), 1 / 0])
        print(foreign.deleted)
    """)
    assert printed[0] in ("BufferError", "RuntimeError")
    assert printed[1:] == ["1", "IndexError", "1", *["ZeroDivisionError", "1"] * 3, "1"]


def test_tensors_and_capsules_may_live_until_shutdown():
    printed = run_alone("""
        array = np.from_dlpack(dl.from_buffer(bytearray(4)))
        capsule = dl.from_buffer(bytearray(4)).__dlpack__()
        used = np.arange(3).__dlpack__()
        cycle = [dl.from_dlpack(used), dl.from_dlpack(np.from_dlpack(dl.from_dlpack(array)))]
        cycle.append(cycle)
        print(cycle[0].tolist()[2])
    """)
    assert printed == ["2"]


def test_a_consumer_may_outlive_the_interpreter(tmp_path):
    source, library = tmp_path / "late.c", tmp_path / "late.so"
    source.write_text("""
        #include <dlpack/tensor.h>
        static dlpack_tensor kept;
        static void finish(void) {
            printf("%s\\n", (char*)dlpack_address(&kept));
            dlpack_release(&kept);
            puts("deleted");
        }
        int keep(void* managed) { return dlpack_from_raw(&kept, managed, NULL) || atexit(finish); }
    """)
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-Ibindings/c", source, "-o", library], check=True
    )
    printed = run_alone(f"""
        managed = dl.from_buffer(bytearray(b"intact\\0")).to_raw()
        assert ctypes.CDLL({str(library)!r}).keep(ctypes.c_void_p(managed)) == 0
    """)
    assert printed == ["intact", "deleted"]
