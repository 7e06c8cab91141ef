"""What CUDA, NVRTC and the disk take by themselves."""

import ctypes
import os
import shutil
import subprocess
import time
from pathlib import Path

from gpujobd import NVCC
from row import Sample
from servers import SMALL_ELEMENTS
from stopwatch import milliseconds_since, timed


class BareCuda:
    def __init__(self, folder: Path, architecture: str) -> None:
        self._folder = folder
        source = str(Path(__file__).with_name("bare_cuda.cu"))
        timed(folder, NVCC, f"-arch={architecture}", "-O2", source, "-o", "bare_cuda")

    def copies(self, elements: int, runs: int) -> Sample:
        text = timed(self._folder, "./bare_cuda", str(elements), str(1 + runs))[1]
        return Sample("copy, launch and copy", [float(ms) for ms in text.split()[1:]])

    def new_process(self) -> float:
        """Until its answer. Its teardown does not count."""
        command = [str(self._folder / "bare_cuda"), str(SMALL_ELEMENTS), "1"]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            answer = process.stdout and process.stdout.readline()
            took = milliseconds_since(start)
        if not answer or process.returncode != 0:
            raise RuntimeError("bare_cuda failed")
        return took


class Nvrtc:
    """Loaded and warm, with the options that make it quickest."""

    def __init__(self, architecture: str) -> None:
        toolkit = Path(shutil.which(NVCC) or NVCC).resolve().parents[1]
        path = min(toolkit.glob("lib*/libnvrtc.so.*"))
        self._library = ctypes.CDLL(str(path))
        major, minor = ctypes.c_int(), ctypes.c_int()
        self._library.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
        # NVRTC opens this by name alone.
        ctypes.CDLL(str(path.with_name(f"libnvrtc-builtins.so.{major.value}.{minor.value}")))
        since = {b"--minimal": (12, 4), b"--no-cache": (12, 9)}
        options = [f"-arch={architecture}".encode()]
        options += [name for name, first in since.items() if (major.value, minor.value) >= first]
        self._options = (ctypes.c_char_p * len(options))(*options)
        self.compile("__global__ void warm_up(int* data) { *data = 1; }")

    def compile(self, source: str) -> float:
        library, program, size = self._library, ctypes.c_void_p(), ctypes.c_size_t()
        start = time.perf_counter()
        library.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"k.cu", 0, None, None)
        failure = library.nvrtcCompileProgram(program, len(self._options), self._options)
        library.nvrtcGetCUBINSize(program, ctypes.byref(size))
        took = milliseconds_since(start)
        library.nvrtcDestroyProgram(ctypes.byref(program))
        if failure or not size.value:
            raise RuntimeError(f"NVRTC failed with {failure}")
        return took


def durable_write(folder: Path, size: int) -> float:
    """Milliseconds to put a new file on the disk, which starts on each piece at once."""
    piece = os.urandom(4 << 20)
    path = folder / "floor.bin"
    start = time.perf_counter()
    with path.open("wb", buffering=0) as file:
        for offset in range(0, size, len(piece)):
            file.write(piece)
            os.posix_fadvise(file.fileno(), offset, len(piece), os.POSIX_FADV_DONTNEED)
        os.fdatasync(file.fileno())
    took = milliseconds_since(start)
    path.unlink()
    return took
