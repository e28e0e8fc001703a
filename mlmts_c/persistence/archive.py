"""`save` and `load`, and the ZIP archive that they write and read."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile, ZipInfo

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from mlmts_c._utils.errors import Advice, InputError, located
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.version import __version__
from mlmts_c.io.atomic import replacing
from mlmts_c.pairwise import FittedMetric
from mlmts_c.persistence.decoding import Decoder
from mlmts_c.persistence.encoding import Encoder
from mlmts_c.persistence.known import Known, is_listed, shown

FORMAT_VERSION = 1
HEADER, MODEL = "mlmts.json", "model.json"
ZIP_MARK, PICKLE_MARK = b"PK", b"\x80"


def save(model: Any, path: str | os.PathLike[str], *, trusted: Any = ()) -> None:
    """Write a fitted model to a file that `load` can read without running any code from it.

    The file appears only when it is complete. `docs/saving.md` describes the format.

    Parameters
    ----------
    model : a fitted estimator of this library or of scikit-learn, a pipeline or a search of them, or a `FittedMetric`.
    path : the file to write. By convention its name ends in .mlmts.
    trusted : your own classes and functions in the model, such as a metric. Only their names are stored, so `load` must
        be given them again.
    """
    write_model(model, path, {}, trusted)


def load(path: str | os.PathLike[str], *, trusted: Any = ()) -> Any:
    """Read a model that `save` wrote.

    A damaged file, a pickle, or a file that names an unknown class raises a `ValueError`.

    Parameters
    ----------
    path : the file to read.
    trusted : the classes and functions that `save` was given.

    Returns
    -------
    The fitted model, which gives the same answers as the one that was saved.
    """
    return read_model(path, trusted)[0]


def write_model(model: Any, path: str | os.PathLike[str], notes: dict[str, Any], trusted: Any = ()) -> None:
    """`notes` are plain values that are kept beside the model."""
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    elif not isinstance(model, FittedMetric):
        raise TypeError(f"save(model, path) takes a fitted estimator or a FittedMetric, not {type(model).__name__}")
    encoder = Encoder(Known(trusted))
    contents = {"model": encoder.value(model), "notes": notes}
    contents |= {"names": sorted(encoder.names), "objects": encoder.objects}
    with replacing(path) as file, ZipFile(file, "w") as archive:
        archive.writestr(_entry(MODEL), json.dumps(contents, allow_nan=False, separators=(",", ":")))
        for position, array in enumerate(encoder.arrays):
            with archive.open(_entry(f"{position}.npy"), "w", force_zip64=array.nbytes > 2**30) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        header = {"format_version": FORMAT_VERSION, "mlmts_version": __version__, "checksum": _checksum(archive)}
        archive.writestr(_entry(HEADER), json.dumps(header))


def read_model(path: str | os.PathLike[str], trusted: Any = ()) -> tuple[Any, dict[str, Any]]:
    """The model and its notes."""
    known = Known(trusted)
    with Path(path).expanduser().open("rb") as file, located(os.fspath(path)), _damage_reported():
        _require_archive(file)
        with ZipFile(file) as archive:
            header = _header(archive)
            size = sum(member.file_size for member in archive.infolist())
            require_memory(size, f"the model in {os.fspath(path)}")
            contents = json.loads(archive.read(MODEL))
            named = _named(contents["names"], known, header)
            decoder = Decoder(contents["objects"], named, lambda position: _array(archive, position))
            return decoder.value(contents["model"]), contents["notes"]


def _entry(name: str) -> ZipInfo:
    """Without the time of writing, so that the same model gives the same file."""
    entry = ZipInfo(name)
    entry.external_attr = 0o644 << 16
    return entry


def _checksum(archive: ZipFile) -> int:
    """Of the members' own checksums, so that a member that was swapped, edited or left out is noticed."""
    listed = sorted((member.filename, member.CRC) for member in archive.infolist() if member.filename != HEADER)
    return zlib.crc32(json.dumps(listed).encode())


def _require_archive(file: BinaryIO) -> None:
    if (start := file.read(2)).startswith(PICKLE_MARK):
        raise InputError(
            "this is a pickle, which can run any code when it is opened",
            "if you trust it, open it with pickle.load or joblib.load, and write it with mlmts_c.save",
        )
    if start != ZIP_MARK:
        raise _not_a_model()


def _not_a_model() -> InputError:
    return InputError("this is not a saved model", "give a file that mlmts_c.save or the command's --save wrote")


def _header(archive: ZipFile) -> dict[str, Any]:
    if not {HEADER, MODEL} & set(archive.namelist()):
        raise _not_a_model()
    header = json.loads(archive.read(HEADER))
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"mlmts {header['mlmts_version']} saved this model in format {header['format_version']}, but this is "
            f"mlmts {__version__}, which reads formats up to {FORMAT_VERSION}",
            "upgrade mlmts",
        )
    if header["checksum"] != _checksum(archive):
        raise ValueError("its parts are not those that were saved")
    return header


def _named(names: list[str], known: Known, header: dict[str, Any]) -> dict[str, Any]:
    """Every class and function of the model, found before any object is made."""
    named = {name: known.find(name) for name in names}
    unknown = [name for name, item in named.items() if item is None]
    if foreign := [name for name in unknown if not is_listed(name)]:
        raise InputError(
            f"the model needs {shown(foreign)}, which load does not know to be safe",
            "in Python, import what you trust and pass it to mlmts_c.load in trusted=[...]",
        )
    if unknown:
        raise InputError(
            f"the model needs {shown(unknown)}, which the installed mlmts and scikit-learn lack or do not allow",
            f"install the versions that saved it (mlmts {header['mlmts_version']})",
        )
    return named


def _array(archive: ZipFile, position: int) -> Any:
    """A new, aligned array in this machine's byte order. ZipFile compares the checksum once all is read."""
    with archive.open(f"{position}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):
            raise ValueError(f"array {position} is longer than its header says")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


@contextmanager
def _damage_reported() -> Iterator[None]:
    """A damaged archive can fail in almost any way."""
    try:
        yield
    except (Advice, Warning):
        raise
    except Exception as error:
        cause = f"the saved model is damaged or incomplete ({str(error)[:200] or type(error).__name__})"
        raise InputError(cause, "copy it again", "save the model again") from error
