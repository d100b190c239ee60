"""A stand-in for the part of CuPy that Hopsolve uses. It runs the real kernels on the CPU, through `cuda_shim.h`.

Like CuPy, it keeps device arrays apart from NumPy's. It also refuses what CUDA would: a launch of a bad shape, a
transfer or an allocation inside a graph, and memory beyond its size. It says nothing of speed.
"""

import ctypes
import os
import re
import subprocess
import tempfile
import threading
import weakref
from functools import cache, partial
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np

_running = threading.Lock()  # the shim runs one block at a time
_current = threading.local()


OUT_OF_MEMORY = 2
LAUNCH_FAILURE = 719


class CudaError(RuntimeError):
    """Like CuPy's `CUDARuntimeError` and `CUDADriverError`."""

    def __init__(self, status):
        super().__init__({OUT_OF_MEMORY: "out of memory", LAUNCH_FAILURE: "unspecified launch failure"}[status])
        self.status = status


class Array:
    def __init__(self, values):
        self.values, self.shape, self.size, self.dtype = values, values.shape, values.size, values.dtype

    def __array__(self, *_, **__):
        raise TypeError("a device array is not converted implicitly")

    def __getitem__(self, rows):
        assert isinstance(rows, slice)
        return Array(self.values[rows])

    def set(self, array):
        _require_no_capture()
        assert (array.shape, array.dtype) == (self.shape, self.dtype)
        self.values[...] = array

    def get(self):
        _require_no_capture()
        return self.values.copy()


class Stream:
    def __init__(self, non_blocking):
        assert non_blocking
        self.captured = None

    def __enter__(self):
        _current.__dict__.setdefault("streams", []).append(self)

    def __exit__(self, *_):
        _current.streams.pop()

    def begin_capture(self):
        self.captured = []

    def end_capture(self):
        launches, self.captured = self.captured, None
        return SimpleNamespace(launch=lambda stream: [launch() for launch in launches])

    def record(self, event):
        _require_no_capture()
        return event


def _require_no_capture():
    assert all(stream.captured is None for stream in getattr(_current, "streams", ()))


class _Argument(ctypes.Structure):
    _fields_ = (("value", ctypes.c_char_p), ("size", ctypes.c_size_t))


@cache
def _library(code):
    names = re.findall(r"^KERNEL\S* (\w+)\(", code, re.MULTILINE)
    most_threads = {name: int(most) for most, name in re.findall(r"^KERNEL_OF\((\d+)\) (\w+)", code, re.MULTILINE)}
    code = re.sub(r'asm\("mma.*?\)\);', "simulator::mma(sums, left, right);", code, flags=re.DOTALL)
    code = code.replace("extern __shared__", "extern")
    for name in names:
        code += (
            f'extern "C" void run_{name}(unsigned* s, simulator::Argument* a) {{ simulator::launch({name}, s, a); }}\n'
        )
    with tempfile.TemporaryDirectory() as folder:
        flags = [
            "-std=c++17",
            "-O2",
            "-U_FORTIFY_SOURCE",
            "-shared",
            "-fPIC",
            "-Wl,-Bsymbolic",
            *os.getenv("CXXFLAGS", "").split(),
        ]
        shim, output = Path(__file__).with_name("cuda_shim.h"), f"{folder}/kernels.so"
        subprocess.run(["g++", *flags, "-include", shim, "-xc++", "-", "-o", output], input=code, text=True, check=True)
        return ctypes.CDLL(output), most_threads


class Kernel:
    max_dynamic_shared_size_bytes = 1 << 10

    def __init__(self, cupy, code, name):
        library, most_threads = _library(code)
        self._cupy, self._function, self._most_threads = cupy, library[f"run_{name}"], most_threads.get(name, 1024)

    def __call__(self, grid, block, arguments, shared_mem):
        (threads,), (across, down) = block, (*grid, 1)[:2]
        assert across > 0
        assert 0 < down < 2**16
        assert 0 < threads <= self._most_threads
        assert shared_mem <= self.max_dynamic_shared_size_bytes
        assert all(isinstance(argument, Array | np.generic) for argument in arguments)
        arrays = [argument.values for argument in arguments if isinstance(argument, Array)]
        owners = [weakref.ref(array if array.base is None else array.base) for array in arrays]
        values = [(np.uint64(one.values.ctypes.data) if isinstance(one, Array) else one).tobytes() for one in arguments]
        launch = partial(self._run, (ctypes.c_uint * 4)(across, down, threads, shared_mem), values, owners)
        captured = _current.streams[-1].captured
        launch() if captured is None else captured.append(launch)

    def _run(self, shape, values, owners):
        assert all(owner() is not None for owner in owners), "a graph uses an array that was freed"
        self._cupy.launches_left -= 1
        if self._cupy.launches_left < 0:
            raise CudaError(LAUNCH_FAILURE)
        with _running:
            self._function(shape, (_Argument * len(values))(*((value, len(value)) for value in values)))


class SimulatedCupy(ModuleType):
    """It can take CuPy's place in `sys.modules`."""

    def __init__(self, multiprocessors=2, shared_bytes=32 << 10, memory_bytes=1 << 30, gpus=1):
        super().__init__("cupy")
        self.__spec__ = ModuleSpec("cupy", None)
        self.contexts = set()  # CUDA opens one on each GPU that is ever selected
        self._thread = threading.local()
        self.free_bytes, self.launches_left = memory_bytes, float("inf")
        attributes = {"MultiProcessorCount": multiprocessors, "MaxSharedMemoryPerBlockOptin": shared_bytes}
        cupy = self

        class Device:
            compute_capability = "90"
            mem_info = property(lambda _: (cupy.free_bytes, memory_bytes))

            def __init__(self, index):
                self.id, self.attributes = index, attributes

            def use(self):
                cupy._select(self.id)

        runtime = SimpleNamespace(
            getDeviceCount=lambda: gpus,
            getDeviceProperties=lambda index: {"name": b"Simulated GPU %d" % index},
            getDevice=lambda: getattr(self._thread, "device", 0),
            setDevice=self._select,
        )
        event = SimpleNamespace(synchronize=lambda: None)
        self.cuda = SimpleNamespace(Device=Device, Stream=Stream, Event=lambda **_: event, runtime=runtime)

    def _select(self, index):
        self._thread.device = index
        self.contexts.add(index)

    def RawModule(self, code, options):
        return SimpleNamespace(get_function=partial(Kernel, self, code))

    def get_default_memory_pool(self):
        return SimpleNamespace(free_bytes=lambda: 0)

    def full(self, shape, value, dtype):
        _require_no_capture()
        self.contexts.add(self.cuda.runtime.getDevice())
        values = np.full(shape, value, dtype)
        if values.nbytes > self.free_bytes:
            raise MemoryError(f"Out of memory allocating {values.nbytes:,} bytes")
        self._give_back(-values.nbytes)
        weakref.finalize(values, self._give_back, values.nbytes)
        return Array(values)

    def zeros(self, shape, dtype):
        return self.full(shape, 0, dtype)

    def empty(self, shape, dtype):
        return self.full(shape, 111, dtype)

    def _give_back(self, count):
        self.free_bytes += count
