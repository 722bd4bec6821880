"""Named tensors as torch saved them before version 1.6, as ELMo and many early BERTs are.

torch now reads such a file only if it may run any code in it. Nothing in the file is run here.

The file is five pickles: a magic number, a version, facts about the machine, the saved object and
the names of its storages. Each storage follows, as a count of its numbers and then their bytes.
"""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import IO, Any, NamedTuple

import torch
from torch import Tensor

_MAGIC = pickle.dumps(0x1950A86A20F9469CFC6C, protocol=2)
_DTYPES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}


class _Place(NamedTuple):
    """Where a tensor's numbers lie. It stands for the tensor until they have been read."""

    storage: str
    offset: int
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()


class _Unpickler(pickle.Unpickler):
    """Builds plain containers and places, and refuses everything else."""

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream, encoding="utf-8")
        self.dtypes: dict[str, torch.dtype] = {}

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch" | "torch.cuda", _ if name in _DTYPES:
                return name
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda start, offset, shape, strides, *_: _Place(
                    start.storage, start.offset + offset, shape, strides
                )
            case "torch._utils", "_rebuild_parameter":
                return lambda place, *_: place
        raise pickle.UnpicklingError(f"the GLOBAL {module}.{name} is code, which is not run")

    def persistent_load(self, saved: Any) -> _Place:
        _, kind, storage, _device, _count, view = saved
        self.dtypes[storage] = _DTYPES[kind]
        return _Place(storage, view[1] if view else 0)


def is_old_format(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(len(_MAGIC)) == _MAGIC


def read_old_format(file: Path) -> dict[str, Tensor]:
    """The tensors of a file that ``is_old_format``, on the CPU."""
    with file.open("rb") as stream:
        for _ in range(3):
            _Unpickler(stream).load()
        places = (reader := _Unpickler(stream)).load()
        storages = {}
        for name in _Unpickler(stream).load():
            dtype = reader.dtypes[name]
            size = int.from_bytes(stream.read(8), "little") * dtype.itemsize
            if stream.tell() + size > file.stat().st_size:
                raise EOFError("the file is cut short")
            content = torch.empty(size, dtype=torch.uint8)
            stream.readinto(content.numpy().data)
            storages[name] = content.view(dtype)
    return {
        name: storages[place.storage].as_strided(place.shape, place.strides, place.offset)
        for name, place in places.items()
        if isinstance(place, _Place)
    }
