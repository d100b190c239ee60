"""NumPy `.npy` arrays."""

import math
from io import BytesIO
from typing import Any

import numpy as np
from numpy.lib import format as npy_format

from hopsolve_api.errors import InputError
from hopsolve_api.formats import matrices
from hopsolve_api.formats.counts import require_at_most
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.source import MAX_FILE_BYTES, Source, library
from hopsolve_api.problems import fields
from hopsolve_api.problems.base import Problem

MAX_VALUES = MAX_FILE_BYTES // 8  # whatever their type, they become 64-bit floats


def read(source: Source, reading: Reading) -> Problem[Any]:
    with library(".npy"), np.errstate(all="ignore"):
        stream = BytesIO(source.start)
        is_first_version = npy_format.read_magic(stream) == (1, 0)
        read_header = npy_format.read_array_header_1_0 if is_first_version else npy_format.read_array_header_2_0
        shape, _, dtype = read_header(stream)
        if dtype.kind not in "biuf" or len(shape) != 2 or min(shape) < 1:
            raise InputError(f"the array holds {dtype} in the shape {shape}; expected rows and columns of real numbers")
        # NumPy allocates what the header promises before it reads.
        promised, found = math.prod(shape) * dtype.itemsize, source.size - stream.tell()
        if promised != found:
            raise InputError(f"the header promises {promised:,} bytes of values, but there are {found:,}")
        require_at_most(max(shape), fields.MAX_COUNT, "rows or columns")
        require_at_most(math.prod(shape), MAX_VALUES, "values")
        values = fields.matrix(np.load(BytesIO(source.content), allow_pickle=False), "array", forbidding=True)
    return matrices.unlabelled(values, reading)
