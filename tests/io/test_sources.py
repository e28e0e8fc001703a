"""Folders, archives' files and other programs' formats: read whole, or refused with a way out."""

import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import rdata

import mlmts_c as mts
from mlmts_c.cli import main
from tests.sample_data import assert_series

HERE = Path(__file__).parent


def peak_bytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_series_may_be_called_notice(saved, tmp_path):
    for name in ("alarm.csv", "notice.csv"):
        saved("level\n1.5\n0.5\n", name)
    saved("Recorded in 2024 by the night shift, on the second of the lines.\n", "README.txt")
    assert mts.read(tmp_path)[0].names == ("alarm", "notice")
    saved(b"\0", "late.xls")
    with pytest.raises(ValueError, match=r'both alarm.csv and late.xls; pass pattern="\*.csv"'):
        mts.read(tmp_path)


@pytest.mark.parametrize("options", [{"ignore": "note"}, {"channels": ["x", "y"]}])
def test_files_may_differ_in_columns_that_are_left_out(options, saved, tmp_path):
    saved("time,x,y\n0,1.5,2\n1,2.5,1\n", "a.csv")
    saved("y,note,time,x\n5,p,0,3.5\n7,q,1,4.5\n", "b.csv")
    with pytest.raises(ValueError, match='ignore="note"'):
        mts.read(tmp_path)
    frames = [pd.read_csv(tmp_path / name) for name in ("a.csv", "b.csv")]
    for X in (mts.read(tmp_path, **options)[0], mts.as_collection(frames, **options)):
        assert_series(X, [[[1.5, 2], [2.5, 1]], [[3.5, 5], [4.5, 7]]])


def test_the_ucr_archive_needs_no_option(saved):
    X, y = mts.read(saved("1\t0.5\t0.1\t0.3\n2\t0.2\t0.4\tNaN\n1\t0.7\t0.8\t0.1\n", "Some_TRAIN.tsv"))
    assert_series(X, [[0.5, 0.1, 0.3], [0.2, 0.4], [0.7, 0.8, 0.1]])
    assert y.tolist() == [1, 2, 1]
    with pytest.raises(ValueError, match="where the series are"):
        mts.read(saved("".join(f"{k}\t0.5\t{k}.25\n" for k in range(9)), "recording_TRAIN.tsv"))


def test_the_conversions_that_are_advised_work(saved, tmp_path, rng):
    from aeon.datasets import load_from_arff_file, load_from_tsf_file
    from scipy.io import loadmat, savemat

    savemat(tmp_path / "a.mat", {"X": (array := rng.normal(size=(2, 3)).round(3))})
    rows = [",".join(map(str, x)) for x in array]
    attributes = "".join(f"@attribute t{k} numeric\n" for k in range(3))
    saved(f"@relation a\n{attributes}@attribute target {{p,q}}\n@data\n{rows[0]},p\n{rows[1]},q\n", "a.arff")
    saved(f"@relation a\n@attribute series_name string\n@data\nT1:{rows[0]}\nT2:{rows[1]}\n", "a.tsf")
    for name, function, convert in [
        ("a.mat", "loadmat", lambda path: mts.as_collection(loadmat(path)["X"])),
        ("a.arff", "arff_file", lambda path: mts.as_collection(load_from_arff_file(path)[0], layout="channels_first")),
        ("a.tsf", "tsf_file", lambda path: mts.as_collection(list(load_from_tsf_file(path)[0]["series_value"]))),
    ]:
        with pytest.raises(ValueError, match=function):
            mts.read(tmp_path / name)
        assert_series(convert(str(tmp_path / name)), array)
    with pytest.raises(ValueError, match=r"as \.xlsx or \.csv"):
        mts.read(saved(b"\0", "a.xls"))


def test_a_tall_array_in_a_file_may_be_one_recording(rng, tmp_path):
    np.save(tmp_path / "a.npy", array := rng.normal(size=(200, 7)))
    with pytest.raises(ValueError, match='series="single"'):
        mts.read(tmp_path / "a.npy")
    assert_series(mts.read(tmp_path / "a.npy", series="single")[0], [array])
    assert_series(mts.read(tmp_path / "a.npy", series="rows")[0], array)


def test_an_rds_file_is_whole_or_refused(rng, tmp_path, saved):
    rdata.write_rds(tmp_path / "a.rds", series := list(rng.normal(size=(3, 100))), compression=None)
    data = (tmp_path / "a.rds").read_bytes()
    for whole in (data, pa.compress(data, "zstd", asbytes=True)):
        assert_series(mts.read(saved(whole, "b.rds"))[0], series)
    for cut in (8, 400, 800):
        with pytest.raises(ValueError, match="damaged"):
            mts.read(saved(data[:-cut], "b.rds"))


def test_r_files_that_cannot_be_held_are_refused_at_once(tmp_path):
    """range.rds is R's saveRDS(1:2e9)."""
    with pytest.raises(ValueError, match="range of 2,000,000,000 numbers"):
        mts.read(HERE / "range.rds")
    with pytest.raises(ValueError, match=r"too many objects.*saveRDS"):
        mts.read(HERE / "many_objects.RData")


def test_the_column_types_of_r():
    """The file is R's `save(big, idate, zoned, monthly)` of, with days <- as.Date("2024-03-07") + c(0, 1, 4, 5):

    big <- data.table(time = 1:3, n = as.integer64(c(3228658143, NA, -5)))
    idate <- data.table(date = as.IDate(days), x = c(1.5, 0.5, 2, 4))
    zoned <- data.frame(date = as.POSIXct(format(days), tz = "Asia/Tokyo"), x = c(1.5, 0.5, 2, 4))
    monthly <- ts(c(1.5, 0.5, 2), start = c(2023, 12), frequency = 12)
    """
    path = HERE / "columns.RData"
    assert_series(mts.read(path, key="big", missing="drop")[0], [[3228658143, -5]])
    for key in ("idate", "zoned"):
        X, _ = mts.read(path, key=key)
        assert_series(X, [[1.5, 0.5, 2, 4]])
        assert X.times[0].astype(str).tolist() == ["2024-03-07", "2024-03-08", "2024-03-11", "2024-03-12"]
    assert mts.read(path, key="monthly")[0].times[0][1] == np.datetime64("2024-01-01")


def test_a_stray_cell_in_a_workbook_takes_no_memory(tmp_path):
    book = openpyxl.Workbook()
    for row in [["time", "x"], [0, 1.5], [1, 2.5]]:
        book.active.append(row)
    book.active["XFD1048576"] = " "
    book.save(tmp_path / "a.xlsx")
    assert_series(mts.read(tmp_path / "a.xlsx")[0], [[1.5, 2.5]])


def test_two_levels_of_headings_in_a_workbook(long, series, tmp_path):
    long[long.time < 9].pivot(index="time", columns="id", values=["ax", "ay"]).round(6).to_excel(tmp_path / "a.xlsx")
    X, _ = mts.read(tmp_path / "a.xlsx")
    assert_series(X[long.id.unique().tolist()], [x[:9].round(6) for x in series])


def test_one_long_label_costs_only_its_own_room(saved, capsys):
    path = saved(
        "id,label,t0,t1\n" + "".join(f"s{k},{'ab'[k % 2] if k else 'x' * 100_000},1,{k}\n" for k in range(2000))
    )
    mts.read(path)
    (_, y), peak = peak_bytes(lambda: mts.read(path))
    assert len(y[0]) == 100_000 and y[1] == "b" and peak < 100 * path.stat().st_size
    status, peak = peak_bytes(lambda: main(["classify", str(path), "--test", str(path), "-m", "euclidean"]))
    assert status == 0 and peak < 200e6  # one array of text would take 800 MB


def test_the_command_prefers_a_folder_to_a_dataset_of_its_name(saved, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for k in range(2):
        saved(f"x\n1.5\n{k}\n", f"SyntheticData1/{k}.csv")
    (tmp_path / "Libras").mkdir()
    mts.write_ts("Libras/Libras_TRAIN.ts", [[1, 2], [5, 6]], ["a", "b"])
    mts.write_ts("Libras/Libras_TEST.ts", [[5, 5]], ["b"])
    assert main(["distance", "SyntheticData1"]) == main(["classify", "Libras"]) == 0
    out = capsys.readouterr().out
    assert "SyntheticData1: 2 series of length 2" in out and "(1 of 1, on the test series)" in out


def test_each_of_two_inputs_takes_its_own_options(long, series, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    long.to_csv("long.csv", index=False)
    pd.DataFrame(series[1][:, ::-1], columns=["ay", "ax"]).to_csv("one.csv", index=False)
    np.save("turned.npy", series[1].T[None])
    for second in ("one.csv", "one.csv --series single", "turned.npy --test-layout channels_first --id id"):
        assert main(f"classify long.csv -o out.csv --test {second}".split()) == 0
        assert Path("out.csv").read_text().splitlines()[1:] == ["0,down"]
    assert main(["classify", "long.csv", "--test", "turned.npy"]) == 1
    assert "--test-layout channels_first" in capsys.readouterr().err


def test_the_command_keeps_users_text_and_counts_what_it_filled(saved, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    saved("id,time,x\nlabel=1,0,1\nlabel=1,1,NA\nlabel=1,2,3\nb,0,2\n", "id=7.csv")
    assert main(["distance", "id=7.csv"]) == 1
    assert "id=7.csv: series 0 ('label=1') has the value NaN" in capsys.readouterr().err
    assert main(["distance", "id=7.csv", "--missing", "interpolate"]) == 0
    assert "times 0 to 2; 1 value(s) filled" in capsys.readouterr().out


def test_neither_xarray_nor_polars_is_imported_for_other_data():
    code = "import sys, mlmts_c; mlmts_c.pdist([[1], [3]]); sys.exit(bool({'xarray', 'polars'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(mts.__file__).parents[1]).returncode == 0


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_file_split_among_threads_loses_no_row_and_names_the_right_line(tmp_path, monkeypatch, ending):
    monkeypatch.setattr("mlmts_c.io.delimited.PIECE_BYTES", 1)
    monkeypatch.setattr("mlmts_c.io.delimited.thread_count", lambda: 3)
    values, path = np.random.default_rng(0).normal(size=(20_000, 2)), tmp_path / "long.csv"
    lines = ["id,time,x,y", *(f"s{i // 100},{i % 100},{x!r},{y!r}" for i, (x, y) in enumerate(values.tolist()))]
    path.write_bytes(ending.join(lines).encode())
    np.testing.assert_array_equal(mts.read(path)[0].values, values)
    lines[19_000] += ",1"
    path.write_bytes(ending.join(lines).encode())
    with pytest.raises(ValueError, match="line 19001 has 5 cell"):
        mts.read(path)
