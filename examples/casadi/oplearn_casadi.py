"""A fitted oplearn model as a CasADi function, through the C interface and external.c."""

import ctypes
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import casadi

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include"


class Info(ctypes.Structure):
    """oplearn_info of oplearn.h."""

    _fields_ = [
        *[(name, ctypes.c_size_t) for name in "input_size output_size outputs measured inputs history horizon".split()],
        ("period", ctypes.c_double),
        ("coordinates", ctypes.c_size_t),
        ("has_hessian", ctypes.c_int),
    ]


@dataclass
class Model:
    function: casadi.Function  # from a flat window to a flat forecast, in physical units
    info: Info
    channels: list[str]  # the measured ones, then the inputs

    def input_place(self, name: str, step: int) -> int:
        """Where an input at a step from -history to horizon lies in the window."""
        info = self.info
        column = self.channels.index(name, info.measured) - info.measured
        return int((info.history + 1) * info.measured + (info.history + step) * info.inputs + column)


def build(library: Path) -> None:
    """Compiles the C interface and the adapter. CXXFLAGS may say where Eigen and nlohmann-json are."""
    flags = ["-O2", "-march=native", "-DNDEBUG", "-fPIC", "-shared", f"-I{INCLUDE}", "-isystem", "/usr/include/eigen3"]
    flags += os.environ.get("CXXFLAGS", "").split()
    with tempfile.TemporaryDirectory() as folder:
        adapter = f"{folder}/external.o"
        subprocess.run([os.environ.get("CC", "cc"), *flags, "-c", HERE / "external.c", "-o", adapter], check=True)
        sources = [str(INCLUDE / "oplearn/control/c_interface.cpp"), adapter]
        subprocess.run([os.environ.get("CXX", "c++"), "-std=c++20", *flags, *sources, "-o", library], check=True)


def load(path: Path, library: Path = Path("liboplearn_casadi.so")) -> Model:
    """Builds the library if it is not there. Each model gets a copy of its own, as a library holds one."""
    if not library.exists():
        build(library)
    with tempfile.TemporaryDirectory() as folder:
        copy = str(shutil.copy(library, folder))
        functions, info = ctypes.CDLL(copy), Info()
        functions.model_open.restype = functions.model_channel.restype = ctypes.c_char_p
        if error := functions.model_open(os.fsencode(path), ctypes.byref(info)):
            raise ValueError(error.decode())
        channels = [functions.model_channel(ctypes.c_size_t(i)).decode() for i in range(info.measured + info.inputs)]
        return Model(casadi.external("model", copy), info, channels)
