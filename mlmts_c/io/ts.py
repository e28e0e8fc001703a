"""The .ts format of the UEA archive, aeon and sktime: a header of @tags, then one series a line."""

from __future__ import annotations

import io
import os
import re
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from mlmts_c._utils.labels import in_series_order
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection, checked, offsets_of, without_padding
from mlmts_c.inputs import as_gapped
from mlmts_c.io.atomic import replacing
from mlmts_c.io.text import read_utf8
from mlmts_c.tables import arrow
from mlmts_c.tables.labels import as_labels, labels_for
from mlmts_c.tables.numbers import BadCell, NumberReader
from mlmts_c.tables.options import ReadOptions

FLAGS = ("timestamps", "missing", "univariate", "equallength", "classlabel", "targetlabel")
COUNTS = ("dimensions", "dimension", "serieslength")
STAMPED_VALUE = re.compile(r"\(([^()]*),([^(),]*)\)")
BATCH_BYTES = 2**21


@dataclass
class Contents:
    tags: dict[str, Any] = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # one for each series, without its label
    numbers: list[int] = field(default_factory=list)  # of those lines in the file
    labels: list[str] = field(default_factory=list)

    def error(self, i: int, problem: str) -> ValueError:
        return ValueError(f"line {self.numbers[i]}: {problem}")


def read_ts(path: Path, options: ReadOptions) -> tuple[Collection, Any]:
    contents = _contents(bytes(read_utf8(path, options.encoding)))
    if contents.tags.get("timestamps"):
        X = _stamped(contents, options)
    else:
        X = _plain(contents)
        trailing = options.trailing
        if trailing is None and options.missing == "keep":  # the lengths or the header may tell
            equal = contents.tags.get("equallength")
            trailing = "gaps" if equal or X.length is None else None if equal is None else "padding"
        X = without_padding(X, options.missing, trailing)
        X = checked(X, options.missing, lambda i, step: f"time {step} (line {contents.numbers[i]})")
    return X, _labels(contents)


def _contents(data: bytes) -> Contents:
    contents, in_header = Contents(), True
    for number, raw in enumerate(io.BytesIO(data) if b"\n" in data else data.splitlines(), 1):
        line = raw.decode().strip()
        if not line or line[0] in "#%":
            continue
        if in_header:
            in_header = line.lower() != "@data"
            if in_header:
                _add_tag(contents, line, number)
            continue
        if contents.tags.get("classlabel") or contents.tags.get("targetlabel"):
            line, _, label = line.rpartition(":")
            if not line or not label.strip() or ("," in label and label.strip() not in contents.classes):
                raise ValueError(f"line {number} does not end with ':' and a label, which the header promises")
            contents.labels.append(label.strip())
        contents.lines.append(line.rstrip(": "))
        contents.numbers.append(number)
    if not contents.lines:
        raise ValueError("it has no @data line" if in_header else "it has no series after its @data line")
    return contents


def _add_tag(contents: Contents, line: str, number: int) -> None:
    if not line.startswith("@"):
        raise ValueError(f"line {number} is no @tag and no comment, but stands before @data: {line[:40]!r}")
    tag, *words = line.split()
    tag, word = tag[1:].lower(), words[0].lower() if words else ""
    if tag in FLAGS:
        if word not in ("true", "false"):
            raise ValueError(f"line {number}: @{tag} must be true or false, not {word!r}")
        contents.tags[tag] = word == "true"
    elif tag in COUNTS:
        if not re.fullmatch(r"-?[0-9]{1,18}", word):
            raise ValueError(f"line {number}: @{tag} must be a whole number, not {word!r}")
        contents.tags[tag.removesuffix("s")] = int(word)
    if tag == "classlabel":
        contents.classes = words[1:]


def _labels(contents: Contents) -> Any:
    if not contents.labels:
        return None
    if not contents.tags.get("classlabel"):
        try:
            return NumberReader(".")(arrow.from_strings(contents.labels))
        except BadCell as bad:
            raise contents.error(bad.position, f"the target {bad.cause}") from None
    # The header may differ from the lines in letter case, and cannot keep the words of one label together.
    declared = {word.lower() for word in contents.classes}
    for label in dict.fromkeys(contents.labels):
        if declared and not declared.issuperset(label.lower().split()):
            problem = f"the label {label[:40]!r} is not among those of @classLabel ({' '.join(contents.classes[:20])})"
            raise contents.error(contents.labels.index(label), problem)
    return as_labels(contents.labels)


def _channel_count(contents: Contents, counts: Ints) -> int:
    declared = 1 if contents.tags.get("univariate") else contents.tags.get("dimension", 0)
    d = declared if declared > 0 else int(counts[0])
    if (counts != d).any():
        i = int((counts != d).argmax())
        source = "the header says" if declared > 0 else "the first series has"
        raise contents.error(i, f"the series has {counts[i]} channel(s), but {source} {d}")
    return d


def _plain(contents: Contents) -> Collection:
    lines = contents.lines
    d = _channel_count(contents, np.array([line.count(":") + 1 for line in lines]))
    batch = offsets_of([len(line) for line in lines])[:-1] // BATCH_BYTES
    bounds = [0, *(np.flatnonzero(np.diff(batch)) + 1).tolist(), len(lines)]
    parts = [_batch(contents, start, stop, d) for start, stop in pairwise(bounds)]
    lengths = np.concatenate([lengths for _, lengths in parts])
    if contents.tags.get("equallength"):
        declared = contents.tags.get("serieslength", 0)
        if (wrong := lengths != (length := declared if declared > 0 else lengths[0])).any():
            i = int(wrong.argmax())
            raise contents.error(i, f"the series has length {lengths[i]}, but the header says that all have {length}")
    return Collection(np.concatenate([values for values, _ in parts]), offsets_of(lengths))


def _batch(contents: Contents, start: int, stop: int, d: int) -> tuple[Floats, Ints]:
    """The (time, channel) rows of some lines, and the length of each."""
    channels = pc.split_pattern(pc.split_pattern(arrow.from_strings(contents.lines[start:stop]), ":").values, ",")
    sizes = arrow.to_numpy(pc.list_value_length(channels), np.int64).reshape(-1, d)
    lengths = sizes[:, 0]
    if (uneven := (sizes != lengths[:, None]).any(axis=1)).any():
        i = int(uneven.argmax())
        raise contents.error(start + i, f"the channels differ in length ({sizes[i].min()} to {sizes[i].max()})")
    offsets = offsets_of(lengths)
    try:
        flat = NumberReader(".")(channels.values)
    except BadCell as bad:
        raise contents.error(start + int(np.searchsorted(offsets * d, bad.position, "right")) - 1, bad.cause) from None
    return flat[_file_order(offsets, d)], lengths


def _file_order(offsets: Ints, d: int) -> Ints:
    """For each (row, channel) of some series, its position when they are written out channel after channel."""
    lengths = np.diff(offsets)
    first = np.arange(offsets[-1]) + np.repeat(offsets[:-1] * (d - 1), lengths)
    return first[:, None] + np.repeat(lengths, lengths)[:, None] * np.arange(d)


def _stamped(contents: Contents, options: ReadOptions) -> Collection:
    """Lines of the form (time,value),(time,value):(time,value)..., where a time may have colons of its own."""
    from mlmts_c.tables.assemble import assemble
    from mlmts_c.tables.rows import Rows
    from mlmts_c.tables.table import Keys, Table
    from mlmts_c.tables.times import read_times

    pairs, sizes, counts = [], [], []
    for i, line in enumerate(contents.lines):
        channels = re.split(r"(?<=\))\s*:", line)
        counts.append(len(channels))
        for channel in channels:
            found = STAMPED_VALUE.findall(channel)
            if not found or STAMPED_VALUE.sub("", channel).strip(", \t"):
                raise contents.error(i, "with @timeStamps true, each value is written (time,value)")
            pairs += found
            sizes.append(len(found))
    d = _channel_count(contents, np.array(counts))
    series, channel_codes = np.divmod(np.repeat(np.arange(len(sizes)), sizes), d)
    columns = [arrow.from_strings(pair[k] for pair in pairs) for k in (0, 1)]
    table = Table(["time", "value"], columns, lambda row: f"line {contents.numbers[series[row]]}")
    table = table.read_with(replace(options, decimal="."))
    times = read_times(table, [0])
    rows = Rows(
        table.numbers([1]), series, times, table.place, channels=Keys(channel_codes, [str(j) for j in range(d)])
    )
    rows.padded = True
    return assemble(rows, options)[0].with_names(None, None)


def write_ts(path: str | os.PathLike[str], X: Any, y: Any = None, *, name: str | None = None) -> None:
    """Save series in the .ts format, which `read`, aeon and sktime can read. Every value is kept to the last bit.

    Parameters
    ----------
    path : the file to write.
    X : a collection. The format has no place for the names of series or channels, and times are not written.
    y : a class label for each series or, if it holds floats, a regression target.
    name : the problem's name in the header. By default it is the file's name.
    """
    X = as_gapped(X)
    d, tag, ends = X.n_channels, "@classLabel false", ["\n"] * len(X)
    if y is not None:
        y = in_series_order(y, X.names, "y")
        labels_for(X, y)
        texts = [str(value) for value in np.ravel(y).tolist()]
        for text in set(texts):
            if not re.fullmatch(r"[^\s:]+", text):
                raise ValueError(f"the .ts format cannot hold the label {text!r}; replace its spaces and colons")
        is_target = np.asarray(y).dtype.kind == "f"
        tag = "@targetLabel true" if is_target else f"@classLabel true {' '.join(sorted(set(texts)))}"
        ends = [f":{text}\n" for text in texts]
    header = [
        f"@problemName {'_'.join((name or Path(path).stem).split())}",
        "@timeStamps false",
        f"@missing {str(X.has_gaps).lower()}",
        "@univariate true" if d == 1 else f"@univariate false\n@dimensions {d}",
        f"@equalLength true\n@seriesLength {X.length}" if X.length else "@equalLength false",
        tag,
        "@data\n",
    ]
    step = max(1, len(X) * BATCH_BYTES // (8 * X.values.size))
    with replacing(path) as file:
        file.write("\n".join(header).encode())
        for start in range(0, len(X), step):
            part = X[start : start + step]
            flat = np.empty(part.values.size)
            flat[_file_order(part.offsets, d)] = part.values
            channels = arrow.joined(arrow.number_text(flat), offsets_of(np.repeat(part.lengths, d)), ",")
            lines = arrow.joined(channels, np.arange(len(part) + 1) * d, ":")
            file.write(
                arrow.text_bytes(arrow.side_by_side([lines, arrow.from_strings(ends[start : start + step])], ""))
            )
