"""gpu_faults.py CHECK CLIP: runs one of the functions below, on two small emulated cards."""

import ctypes
import gc
import sys
import tempfile

import numpy as np
import pytest
from on_emulator import DEVICE_TO_HOST, address_of, copy_from_gpu

import tumble

cuda = ctypes.CDLL(None)


def current_device():
    device = ctypes.c_int()
    assert cuda.cudaGetDevice(ctypes.byref(device)) == 0
    return device.value


def two_cards(clip):
    expected = tumble.Simulator(clip, 2)
    for callers in (0, 1):
        cuda.cudaSetDevice(callers)
        simulators = [tumble.Simulator(clip, 2, device="cuda", gpu=n, team=1) for n in (0, 1)]
        with pytest.raises(tumble.InputError, match="sees 2 GPUs"):
            tumble.Simulator(clip, 2, device="cuda", gpu=2)
        with tempfile.TemporaryDirectory() as folder:
            tumble.run(
                clip, f"{folder}/a.h5", preset="track", duration=0.1, device="cuda", gpu=1, team=1
            )
        # The caller's own mistake must not be taken for the simulator's.
        assert cuda.cudaSetDevice(9) != 0
        for simulator in (expected, *simulators):
            simulator.reset(number=5)
            simulator.step()
            assert current_device() == callers
        for n, simulator in enumerate(simulators):
            assert simulator["body_pos"].__dlpack_device__() == (2, n)
            found = copy_from_gpu(simulator["body_pos"], expected["body_pos"])
            assert found.tobytes() == expected["body_pos"].tobytes()
        del simulator, simulators
        gc.collect()
        assert current_device() == callers


def failing_card(clip):
    simulator = tumble.Simulator(clip, 2, preset="keyframe", device="cuda", team=1)
    field = simulator["body_pos"]
    with pytest.raises(tumble.RunError, match="launch failure"):
        for _ in range(1000):
            simulator.step()
    for call in (simulator.reset, simulator.save, lambda: tumble.Simulator(clip, device="cuda")):
        with pytest.raises(tumble.RunError):
            call()
    with tempfile.TemporaryDirectory() as folder, pytest.raises(tumble.RunError):
        tumble.run(clip, f"{folder}/a.h5", preset="track", device="cuda")
    del simulator, field, call
    gc.collect()
    assert cuda.cudaPeekAtLastError() == 0
    tumble.Simulator(clip).step()


def too_little_memory(clip):
    with pytest.raises(tumble.RunError, match=r"out of memory.*fewer characters"):
        tumble.Simulator(clip, 50_000, device="cuda", team=1)
    assert cuda.cudaPeekAtLastError() == 0
    tumble.Simulator(clip, 2, device="cuda", team=1).step()


def reader_on_its_own_stream(clip):
    """The emulator runs a stream's work as late as it may, so a missing wait spoils the copy."""
    simulator = tumble.Simulator(clip, 2, device="cuda", team=1)
    like = np.empty((2, 16, 3), np.float32)
    stream, pinned, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t(like.nbytes)
    non_blocking = 1
    assert cuda.cudaStreamCreateWithFlags(ctypes.byref(stream), non_blocking) == 0
    assert cuda.cudaMallocHost(ctypes.byref(pinned), size) == 0
    saved = simulator.save()
    for change in (simulator.step, lambda: simulator.restore(saved), simulator.reset):
        simulator.step()
        before = copy_from_gpu(simulator["body_pos"], like).tobytes()
        address = address_of(simulator["body_pos"], stream=stream.value)
        assert cuda.cudaMemcpyAsync(pinned, address, size, DEVICE_TO_HOST, stream) == 0
        change()
        assert cuda.cudaStreamSynchronize(stream) == 0
        assert ctypes.string_at(pinned, like.nbytes) == before
        assert copy_from_gpu(simulator["body_pos"], like).tobytes() != before


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2])
