"""Tables as people save them: the clean file's result, or a message that names the cause and the option."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mlmts_c as mts
from mlmts_c.tables import from_pandas
from tests.sample_data import assert_series

CLEAN = "id,time,x,y,label\n007,1,0.5,-1250.25,a\n007,2,1.5,2,a\n7,1,-3,4.125,b\n7,2,5.75,6e-3,b\n"
EXPECTED = [[[0.5, -1250.25], [1.5, 2]], [[-3, 4.125], [5.75, 0.006]]]
LINES = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": "\n".join('"' + line.replace(";", '","') + '"' for line in EUROPEAN.splitlines()),
    "grouped by points": EUROPEAN.replace("1250", "1.250"),
    "grouped by spaces": EUROPEAN.replace("1250", "1\u202f250"),
    "grouped by commas": CLEAN.replace("-1250.25", '"-1,250.25"'),
    "minus sign": CLEAN.replace(",-", ",\u2212"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "blank rows": "\n" + CLEAN.replace("a\n", "a\n\n  \n,,,,\n") + ",,\n",
    "title": "Walking trials, spring\n\n" + CLEAN,
    "padded title": "Walking trials,,,,\nExported,2024-05-01,,,\n,,,,\n" + CLEAN,
    "comments": "# made by a logger, version 2\n" + CLEAN + "# end\n",
    "Excel's hint": "sep=;\r\n" + EUROPEAN,
    "case and spaces": CLEAN.replace("id,time,x,y,label", " Series ID ,Time (s), x,y ,CLASS"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": LINES[0] + "\n" + "".join(f"{line},\n" for line in LINES[1:]),
    "empty first column": "".join(f",{line}\n" for line in LINES),
    "write.csv": f'"",{LINES[0]}\n' + "".join(f'"{k}",{line}\n' for k, line in enumerate(LINES[1:], 1)),
    "write.table": (f"{LINES[0]}\n" + "".join(f'"{k}",{s}\n' for k, s in enumerate(LINES[1:], 1))).replace(",", " "),
    "aligned": "".join("".join(f"{cell:>10}" for cell in line.split(",")) + "\n" for line in LINES),
}


@pytest.mark.parametrize("form", SAME)
def test_the_same_as_a_clean_file(form, saved):
    X, y = mts.read(saved(SAME[form]))
    assert_series(X, EXPECTED)
    assert (X.names, X.channel_names, y.tolist()) == (("007", "7"), ("x", "y"), ["a", "b"])


@pytest.mark.parametrize(
    "times",
    [
        ("9", "10", "11"),
        ("t9", "t10", "t11"),
        ("2024-02-28", "2024-02-29", "2024-03-01"),
        ("20240228", "20240229", "20240301"),
        ("2024-05-02", "2024-05-03", "2024-05-06"),  # Thursday, Friday, Monday
        ("30/01/2024", "31/01/2024", "01/02/2024"),
        ("12/31/2023 11:00 PM", "1/1/2024 12:00 AM", "1/1/2024 1:00 AM"),
        ("01.12.23", "01.01.24", "01.02.24"),
        ("31 Mar 2024", "1 Apr 2024", "2 Apr 2024"),
        ("2023-12", "2024-01", "2024-02"),
        ("1991 Dec", "1992 Jan", "1992 Feb"),
        ("2023Q4", "2024Q1", "2024Q2"),
        ("2024-03-31T00:00+01:00", "2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00"),
        ("9:59:59.5", "10:00:00", "10:00:00.5"),
        ("1700000000000000001", "1700000000000000002", "1700000000000000003"),
        ("0.0", "0.011", "0.019"),
    ],
)
def test_rows_are_ordered_by_time(times, saved):
    X, _ = mts.read(saved(f"id,time,x\na,{times[2]},3.5\na,{times[0]},1.5\na,{times[1]},2.5\n"))
    assert_series(X, [[1.5, 2.5, 3.5]])


GAP = "id,time,x\na,0,1\na,1,2\na,2,4\na,5,10\nb,3,0\nb,4,7\n"
TWICE = "id,time,x\na,0,1\na,1,2\n\na,1,5\n"
DATES = "date,x\n01/02/2024,1.5\n02/01/2024,2.5\n"
UCR = "1\t0.5\t0.1\t0.3\n2\t0.2\t0.4\t0.6\n1\t0.7\t0.8\t0.1\n2\t0.3\t0.2\t0.9\n"
GRID = "p,q\n0.5,3\n2.5,1\n1.5,2\n"
HIDDEN = "id,time,x,{}\na,0,1.5,{}\na,1,2.5,{}\nb,0,3.5,{}\nb,1,4.5,{}\n"
TWO = [[1.5, 2.5], [3.5, 4.5]]
ASKS = [
    (
        GAP,
        r"series 0 \('a'\) has a gap of 2 step.* 2 and 5 \(line 5\).*missing=",
        {"missing": "drop"},
        [[1, 2, 4, 10], [0, 7]],
    ),
    (GAP, "gap", {"missing": "interpolate"}, [[1, 2, 4, 6, 8, 10], [0, 7]]),
    (GAP, "gap", {"missing": "previous"}, [[1, 2, 4, 4, 4, 10], [0, 7]]),
    (TWICE, r"\('a'\) has the time 1 twice \(line 3 and line 5\).*duplicates=", {"duplicates": "mean"}, [[1, 3.5]]),
    (TWICE, "twice", {"duplicates": "first"}, [[1, 2]]),
    (TWICE, "twice", {"duplicates": "last"}, [[1, 5]]),
    (
        "id,t,x\na,5,1\na,6,NA\na,7,2\n",
        r"NaN at time 6 \(line 3\), channel 0 \('x'\).*missing=",
        {"missing": "drop"},
        [[1, 2]],
    ),
    (DATES, "line 2.*day or the month first.*time_format=", {"time_format": "%d/%m/%Y"}, [[2.5, 1.5]]),
    (DATES, "time_format=", {"time_format": "%m/%d/%Y"}, [[1.5, 2.5]]),
    ("time;x\n0;12\n1;1,250\n", r"line 3, column 'x'.*'1,250'.*decimal=", {"decimal": ","}, [[12, 1.25]]),
    ("time;x\n0;12\n1;1.250\n", "decimal=", {"decimal": ","}, [[12, 1250]]),
    (GRID, 'series="rows"', {"series": "rows"}, [[0.5, 3], [2.5, 1], [1.5, 2]]),
    (GRID, 'series="columns"', {"series": "columns"}, [[0.5, 2.5, 1.5], [3, 1, 2]]),
    (GRID, 'series="single"', {"series": "single"}, [[[0.5, 3], [2.5, 1], [1.5, 2]]]),
    (UCR, "series=", {"series": "rows", "label": 0}, np.loadtxt(UCR.splitlines())[:, 1:]),
    (HIDDEN.format("Gruppe", 1, 1, 2, 2), "'Gruppe' is constant within each series.*label=", {"label": "gruppe"}, TWO),
    (HIDDEN.format("note", "u", "v", "w", "z"), "'note' holds no numbers.*ignore=", {"ignore": "note"}, TWO),
    (HIDDEN.format("run_id", 1, 2, 3, 4), "'id', 'run_id' may be the id", {"id": "id", "channels": ["x"]}, TWO),
    (HIDDEN.format("class", 1, 2, 2, 2), r"line 3.*\('a'\) has both the labels '1' and '2'", {"ignore": "class"}, TWO),
    (HIDDEN.format("", 1, 2, 7, 4), "has values but no heading", {"ignore": -1}, TWO),
    (
        "id,Zeit,x\na,2,1.5\na,1,0\na,3,7\nb,1,3.5\nb,2,1\nb,3,2\n",
        "'Zeit' moves in even steps",
        {"time": "Zeit"},
        [[0, 1.5, 7], [3.5, 1, 2]],
    ),
    ("Nr,time,x\n1,0,1.5\n1,1,2.5\n2,0,3.5\n2,1,4.5\n", "twice.*id=", {"id": "Nr"}, TWO),
    ("id,t0,t1,t2,age\na,1,2,4,30\nb,2,1,0,41\n", "'age' stands among", {"ignore": "age"}, [[1, 2, 4], [2, 1, 0]]),
    ("id,t0,t1,t3\na,1,2,4\nb,2,1,0\n", "gap", {"missing": "interpolate"}, [[1, 2, 3, 4], [2, 1, 0.5, 0]]),
    ("id,time,x\nä,0,1\n".encode("cp1252"), "line 2 is not utf-8.*encoding=", {"encoding": "cp1252"}, [[1]]),
    ("id,time,x\nä,0,1\n".encode("utf-16"), "encoding=", {"encoding": "utf-16"}, [[1]]),
]


@pytest.mark.parametrize(("text", "message", "options", "expected"), ASKS)
def test_what_is_unclear_is_asked_and_the_option_settles_it(text, message, options, expected, saved):
    path = saved(text)
    with pytest.raises(ValueError, match=message):
        mts.read(path)
    assert_series(mts.read(path, **options)[0], expected)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "it is empty"),
        ("id,time,x\n", {}, "no rows"),
        (CLEAN + "7,3,1", {}, "line 6 has 3 cell.* has 5"),
        (CLEAN.replace("4.125", "4.1.25"), {}, "line 4, column 'y': '4.1.25' is not a number"),
        ("Title\n\n" + CLEAN.replace("a\n", "a\n,,,,\n").replace("4.125", "x"), {}, "line 8, column 'y'"),
        (EUROPEAN.replace("4,125", "4.12"), {}, "'4.12' is not a number with the decimal mark ','"),
        (CLEAN.replace("4.125", "inf"), {"missing": "drop"}, r"inf at time 1 \(line 4\)"),
        (CLEAN.replace("7,2,5", ",2,5"), {}, "line 5, column 'id': the id is empty"),
        (CLEAN.replace("7,2,5", "7,NA,5"), {}, "line 5, column 'time': 'NA' is not a time"),
        (CLEAN.replace(",b", ",NA"), {}, "line 4, column 'label': the label is missing"),
        (CLEAN.replace("x,y", "x,x"), {}, "two columns have the name 'x'"),
        (CLEAN, {"time": "tme"}, "did you mean 'time'"),
        (CLEAN, {"label": False}, "'label' holds no numbers"),
        (CLEAN, {"id": "id", "ignore": "id"}, "twice"),
        (GAP.replace("a,5", "a,5e15"), {"missing": "interpolate"}, "too much to fill"),
        (UCR, {"series": "rows"}, "alone holds whole numbers"),
    ],
)
def test_errors_name_the_place(text, options, message, saved):
    with pytest.raises(ValueError, match=rf"data\.csv: .*{message}"):
        mts.read(saved(text), **options)


def test_an_accent_is_one_letter_however_it_is_stored(saved):
    assert mts.read(saved("id,time,x\ncaf\u00e9,0,1.5\ncafe\u0301,1,2.5\n"))[0].names == ("caf\u00e9",)


def test_a_numeric_id_over_one_clock_is_not_a_channel(rng):
    frame = pd.DataFrame({"Nr": np.repeat([4, 2, 9], 10), "time": range(30), "x": rng.normal(size=30)})
    with pytest.raises(ValueError, match="'Nr' is constant over blocks"):
        from_pandas(frame)
    assert from_pandas(frame, id="Nr")[0].names == ("4", "2", "9")
    assert from_pandas(frame, channels=["Nr", "x"])[0].shape == (1, 30, 2)


def test_true_channels_are_not_suspected(rng):
    channels = {"T": rng.normal(size=40), "dead": 0.0, "count": rng.poisson(3, 40), "y": rng.random(40).cumsum()}
    channels |= {"signal": rng.normal(size=40), "value": rng.normal(size=40), "grid": rng.normal(size=40)}
    X, y = from_pandas(pd.DataFrame({"id": np.repeat([1, 2], 20), "time": np.tile(range(20), 2), **channels}))
    assert X.channel_names == tuple(channels) and y is None


def test_several_columns_make_an_id_or_a_time(saved):
    text = "subject,trial,Time,Date,x\n1,1,00:00,2024-01-02,2.5\n1,1,23:00,2024-01-01,1.5\n1,2,08:00,2024-01-01,7\n"
    X, _ = mts.read(saved(text), id=["subject", "trial"])
    assert_series(X, [[1.5, 2.5], [7]])
    assert X.names == ("1/1", "1/2")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("country,2021,2020,2022\nNA,2.5,1.5,0\nPE,4.5,3.5,1\n", ("NA", "PE")),
        ('"","V1","V2","V3"\n"a",1.5,2.5,0\n"b",3.5,4.5,1\n', ("a", "b")),
        ("id,2024-01-01,2024-01-02,2024-01-03\n1,1.5,2.5,0\n2,3.5,4.5,1\n", ("1", "2")),
        ("id,Jan,Feb,Mar\n1,1.5,2.5,0\n2,3.5,4.5,1\n", ("1", "2")),
        ("Kürzel,2020,2021,2022\n007,1.5,2.5,0\nAnna,3.5,4.5,1\n", ("007", "Anna")),
        ("t0,t1,t2\n1.5,2.5,0\n3.5,4.5,1\n", None),
        ("label,att1,att2,att3\n1,1.5,2.5,0\n1,3.5,4.5,1\n", None),
    ],
)
def test_wide_tables(text, names, saved):
    X, _ = mts.read(saved(text))
    assert_series(X, [[1.5, 2.5, 0], [3.5, 4.5, 1]])
    assert X.names == names


def test_a_time_column_and_no_id_is_one_series_unless_told_otherwise(saved):
    path = saved("date,MSFT,AMZN\n2024-01-03,2.5,4.5\n2024-01-02,1.5,3.5\n")
    assert mts.read(path)[0].shape == (1, 2, 2)
    X, _ = mts.read(path, series="columns")
    assert_series(X, TWO)
    assert X.names == ("MSFT", "AMZN")


def test_a_frame_with_no_names_at_all_is_its_array(rng):
    array = rng.normal(size=(5, 3))
    assert_series(mts.as_collection(pd.DataFrame(array)), array)
    with pytest.raises(ValueError, match="series="):
        mts.as_collection(pd.DataFrame(array, columns=["x", "y", "z"]))


@pytest.mark.parametrize("text", ["x,y\n1.5,7\n,\n3.5,2\n", "x\n1.5\nNA\n3.5\n"])
def test_a_row_of_missing_values_is_not_a_blank_row_where_nothing_else_tells_the_time(text, saved):
    with pytest.raises(ValueError, match=r"NaN at time 1 \(line 3\)"):
        mts.read(saved(text), series="single")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("1 2", [1, 2]),
        ("1.0 -1.0", [1, -1]),
        ("0.5 2", [0.5, 2.0]),
        ("007 7", ["007", "7"]),
        ("1.1 1.10", ["1.1", "1.10"]),
    ],
)
def test_label_types(labels, expected, saved):
    _, y = mts.read(saved("label,t0,t1\n{},1.5,2.5\n{},3.5,4.5\n".format(*labels.split())))
    assert y.tolist() == expected and y.dtype.kind == np.array(expected).dtype.kind


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Trials"], [], [None, "ID", "Time", "x"], [None, "007", 0, 1.5], [], [None, "007", 1, " 2.5"]]:
        book.active.append(row)
    book.create_sheet("Empty")
    book.create_sheet("Read me", 0).append(["text"])
    book.save(tmp_path / "a.xlsx")
    X, _ = mts.read(tmp_path / "a.xlsx")
    assert_series(X, [[1.5, 2.5]])
    assert X.names == ("007",)
    book.create_sheet("Notes").append(["text", 1])
    book["Sheet"]["D6"] = "#DIV/0!"
    book["Sheet"].append([None, "007", 2, 1.0])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match=r"\(Sheet, Notes\); pass sheet="):
        mts.read(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="row 6"):
        mts.read(tmp_path / "a.xlsx", sheet="Sheet")


def test_a_file_of_many_blocks(rng, tmp_path):
    values = rng.normal(size=(300, 400, 2))
    frame = pd.DataFrame({"id": np.repeat(range(300), 400), "time": np.tile(range(400), 300)})
    frame.assign(x=values[..., 0].ravel(), y=values[..., 1].ravel()).to_csv(tmp_path / "a.csv", index=False)
    assert_series(mts.read(tmp_path / "a.csv")[0], values)


@pytest.mark.parametrize("european", [False, True])
@pytest.mark.parametrize(("late", "value"), [("7.25", 7.25), ("NA", 1.5), ("", 1.5), ("1 234.5", 1234.5)])
def test_a_large_file_reads_as_a_small_one(european, late, value, saved):
    def text(last):
        rows = "".join(f"{key},{k},{k % 7}.0625\n" for key in ("1.1", "1.10") for k in range(20_000))
        whole = f"Nr,time,x\n{rows}1.10,20000,1.5\n1.10,20001,{last}\n"
        return whole.replace(",", ";").replace(".", ",") if european else whole

    X, _ = mts.read(saved(text(late)), id="Nr", missing="previous")
    assert_series(X, [np.arange(20_000) % 7 + 0.0625, [*np.arange(20_000) % 7 + 0.0625, 1.5, value]])
    with pytest.raises(ValueError, match="line 40003, column 'x': 'oops'"):
        mts.read(saved(text("oops")), id=0)


STEPS = np.r_[0:20, 26:50]
NO_CHANNELS = {
    "epoch": (1.5e12 + 80.0 * STEPS, "only ever rises"),
    "mark": (7.25 + 0.08 * STEPS, "keeps step with the time"),
    "n": (np.arange(len(STEPS), dtype=float), "counts the rows"),
    "block": (STEPS // 23 * 5.0, "constant over blocks"),
}


@pytest.mark.parametrize("missing", ["drop", "interpolate", "previous", "keep"])
@pytest.mark.parametrize("name", NO_CHANNELS)
def test_gaps_hide_no_clock_or_id_among_the_channels(name, missing, rng):
    column, reason = NO_CHANNELS[name]
    frame = pd.DataFrame({"time": STEPS, "x": rng.normal(size=len(STEPS)), name: column})
    frame.loc[5, "x"] = frame.loc[9, name] = np.nan
    with pytest.raises(mts.InputError, match=f"'{name}'.*{reason}"):
        mts.as_collection(frame, missing=missing)
    assert mts.as_collection(frame, missing=missing, ignore=name).channel_names == ("x",)


def test_a_channel_that_some_series_lack_is_no_suspect(rng):
    frame = pd.DataFrame(rng.normal(size=(90, 2)), columns=["x", "y"]).assign(id=np.arange(90) // 30)
    frame.loc[frame["id"] != 1, "y"] = np.nan
    assert_series(mts.as_collection(frame, missing="keep"), frame[["x", "y"]].to_numpy().reshape(3, 30, 2))


def test_a_stray_repeat_among_times_with_gaps_may_be_left_out(rng):
    times = np.r_[0:60, 59, 63:130]
    frame = pd.DataFrame({"time": times, "x": rng.normal(size=len(times))})
    with pytest.raises(mts.InputError, match=r'time 59 twice.*duplicates="last"'):
        mts.as_collection(frame, missing="drop")
    assert_series(mts.as_collection(frame, missing="drop", duplicates="last"), [np.delete(frame["x"].to_numpy(), 59)])
