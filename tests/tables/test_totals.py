"""Summary rows and columns are refused, and data that only has such a name is read."""

import numpy as np
import pandas as pd
import pytest

import mlmts_c as mts
from mlmts_c.cli import main
from mlmts_r_compat import dis_dtw_1
from tests.sample_data import assert_series

RANDOM = np.random.default_rng(4)
IDS, DAYS = ["North", "South", "West", "Utah"], pd.date_range("2024-01-01", periods=6).strftime("%Y-%m-%d")
WIDE = pd.DataFrame(RANDOM.uniform(10, 99, (4, 6)).round(2), pd.Index(IDS, name="id"), DAYS)
SINGLE = WIDE.T.rename_axis(index="date", columns=None)
LONG = WIDE.rename_axis(columns="date").stack().rename("x").reset_index().assign(y=RANDOM.normal(size=24).round(2))
MELTED = LONG.melt(["id", "date"], var_name="channel")
RECORDS = pd.concat([LONG.assign(x=LONG.x + RANDOM.normal(size=24)), LONG.sample(40, replace=True, random_state=0)])


def below(frame, **rows):
    return pd.concat([frame, pd.DataFrame(rows).T]).rename_axis(frame.index.name)


def above(frame, **rows):
    return pd.concat([pd.DataFrame(rows).T, frame]).rename_axis(frame.index.name)


def sums(frame, by, **names):
    return frame.groupby(by, as_index=False, sort=False).sum(numeric_only=True).assign(**names)


def with_subtotals(frame):
    blocks = [
        part for name, own in frame.groupby("id", sort=False) for part in (own, sums(own, "id", id=f"{name} Total"))
    ]
    return pd.concat([*blocks, sums(frame.assign(id="Grand Total"), "id")], ignore_index=True)


def pivoted(function, margins, **axes):
    axes = {"index": "id", "columns": "date", "values": "x"} | axes
    return RECORDS.pivot_table(aggfunc=function, margins=margins, **axes)


def renamed(frame, old, new):
    return frame.rename(index={old: new}, columns={old: new}).replace(old, new)


STEPS = WIDE.set_axis([f"{channel}_t{k}" for channel in "xy" for k in range(3)], axis=1)
UNTIMED, NUMBERED = LONG.drop(columns="date"), WIDE.set_axis(pd.Index([101, 102, 103, 104], name="id"))
# For each: the table with summaries, the table without, and any options that both need.
SUMMARIES = {
    **{name: (below(WIDE, **{name: WIDE.sum()}), WIDE) for name in ("Total", "SUM", "Grand Total", "Total:", "合计")},
    "a mean above": (above(WIDE, Mean=WIDE.mean().round(1)), WIDE),
    "several": (below(WIDE, Total=WIDE.sum(), Average=WIDE.mean(), Max=WIDE.max()), WIDE),
    "describe": (pd.concat([WIDE, WIDE.describe()]).rename_axis("id"), WIDE),
    "sorted into the middle": (below(WIDE, Total=WIDE.sum()).sort_index(), WIDE.sort_index()),
    "of rounded cells": (below(WIDE, Total=WIDE.sum()).round(), WIDE.round()),
    "among numeric ids": (below(NUMBERED, Total=WIDE.sum()), NUMBERED),
    "below a person": (below(renamed(WIDE, "Utah", "Max"), Total=WIDE.sum()), renamed(WIDE, "Utah", "Max")),
    "in a column that is left out": (
        below(WIDE, Total=WIDE.sum()).reset_index(),
        WIDE.reset_index(),
        {"id": False, "ignore": "id", "series": "rows"},
    ),
    "a time step": (below(SINGLE, Total=SINGLE.sum()), SINGLE),
    "a time step above": (above(SINGLE, Mean=SINGLE.mean()), SINGLE),
    "a time step of other numbers": (below(SINGLE, Total=SINGLE.sum() + 500), SINGLE),
    "a column among steps": (WIDE.assign(Total=WIDE.sum(axis=1)), WIDE),
    "two columns beside two steps": (
        WIDE.iloc[:, :2].assign(Sum=WIDE.iloc[:, :2].sum(axis=1), Avg=WIDE.iloc[:, :2].mean(axis=1)),
        WIDE.iloc[:, :2],
    ),
    "a column for each channel": (
        STEPS.assign(x_total=STEPS.iloc[:, :3].sum(axis=1), y_total=STEPS.iloc[:, 3:].sum(axis=1)),
        STEPS,
    ),
    "a channel": (SINGLE.assign(Total=SINGLE.sum(axis=1)), SINGLE),
    "a series in a column": (SINGLE.assign(Mean=SINGLE.mean(axis=1)), SINGLE, {"series": "columns"}),
    "a long series": (pd.concat([LONG, sums(LONG, "date", id="Total")], ignore_index=True), LONG),
    "a long series, first": (pd.concat([sums(LONG, "date", id="All"), LONG], ignore_index=True), LONG),
    "a time of each series": (pd.concat([LONG, sums(LONG, "id", date="Total")], ignore_index=True), LONG),
    "a channel in rows": (pd.concat([MELTED, sums(MELTED, ["id", "date"], channel="sum")], ignore_index=True), MELTED),
    "subtotals": (with_subtotals(LONG), LONG),
    "the subtotal of one row": (with_subtotals(UNTIMED[5:]), UNTIMED[5:]),
    "subtotals with no time": (with_subtotals(UNTIMED), UNTIMED),
    **{f"margins of {f}": (pivoted(f, True), pivoted(f, False)) for f in ("sum", "mean", "count", "max", "median")},
    "margins of two levels": (
        pivoted("sum", True, index="date", columns="id", values=["x", "y"]),
        pivoted("sum", False, index="date", columns="id", values=["x", "y"]),
    ),
    "margins of a MultiIndex": (
        pivoted("mean", True, index=["id", "date"], columns=None),
        pivoted("mean", False, index=["id", "date"], columns=None),
    ),
}
HONEST = {
    **{name: renamed(WIDE, "Utah", name) for name in ("Total", "ALL", "All", "Mean", "Max", "Total Wine")},
    **{f"the channel {name}": renamed(SINGLE, "Utah", name) for name in ("total", "mean", "min", "count")},
    "a long series": renamed(LONG, "Utah", "Total"),
    "a sum with another name": SINGLE.assign(World=SINGLE.sum(axis=1)),
    "temperatures": pd.DataFrame({"min": SINGLE.North, "max": SINGLE.North + 9, "mean": SINGLE.North + 4.5}),
    "a ticker between two": below(WIDE[:2], ALL=0.6 * WIDE.iloc[0] + 0.4 * WIDE.iloc[1]),
    "an average price": SINGLE[["North"]].assign(High=SINGLE.North + 9, Average=SINGLE.North.add([4, 3, 6, 2, 7, 6])),
    "a middle name": below(WIDE, **{"Bobby Max Brown": WIDE.max()}),
    "steps that all share": renamed(WIDE, "Utah", "Mean").assign(**dict.fromkeys(DAYS[:4], 100.0)),
    "flags": pd.DataFrame(RANDOM.integers(0, 2, (6, 5)), SINGLE.index, [*IDS, "all"]),
    "zeros": renamed(WIDE, "Utah", "Total") * [0, 0, 0, 0, 1, 1],
}


@pytest.fixture(params=["frame", "csv"])
def read(request, tmp_path):
    def through(frame, **options):
        index = not isinstance(frame.index, pd.RangeIndex)
        path = tmp_path / ("data.xlsx" if request.param == "xlsx" else "data.csv")
        if request.param == "frame":
            return mts.as_collection(frame, **options)
        if request.param == "xlsx":
            frame.to_excel(path, index=index)
        else:
            frame.to_csv(path, index=index, **{"sep": ";", "decimal": ","} if request.param == "semicolons" else {})
        return mts.read(path, **options)[0]

    return through


@pytest.mark.parametrize("case", SUMMARIES.values(), ids=SUMMARIES)
def test_a_summary_is_refused_and_can_be_left_out(case, read):
    with_summaries, plain, options = (*case, {})[:3]
    with pytest.raises(mts.InputError, match='totals="drop"'):
        read(with_summaries, **options)
    X, expected = read(with_summaries, totals="drop", **options), read(plain, **options)
    assert_series(X, list(expected))
    assert (X.names, X.channel_names) == (expected.names, expected.channel_names)
    np.testing.assert_array_equal(X.row_times, expected.row_times)


@pytest.mark.parametrize("read", ["semicolons", "xlsx"], indirect=True)
@pytest.mark.parametrize("name", ["Total", "a time step above", "margins of mean", "subtotals"])
def test_as_a_spreadsheet_saves_it(name, read):
    test_a_summary_is_refused_and_can_be_left_out(SUMMARIES[name], read)


@pytest.mark.parametrize("frame", HONEST.values(), ids=HONEST)
@pytest.mark.parametrize("totals", ["error", "drop"])
def test_a_name_alone_makes_no_summary(frame, totals):
    assert mts.as_collection(frame, totals=totals).values.size == frame.select_dtypes("number").size


def test_a_summary_can_be_kept_unless_it_stands_for_a_time():
    with pytest.raises(mts.InputError, match="row 4, column 'id': 'Total' holds the total of other rows") as refusal:
        mts.as_collection(SUMMARIES["Total"][0])
    assert mts.as_collection(SUMMARIES["Total"][0], **refusal.value.cures[1].options).names == (*IDS, "Total")
    with pytest.raises(mts.InputError, match="'Total' is a summary, not a time") as refusal:
        mts.as_collection(SUMMARIES["a time step"][0])
    assert len(refusal.value.cures) == 1


def test_a_column_that_an_option_names_is_not_refused():
    frame = SUMMARIES["a channel"][0]
    assert mts.as_collection(frame, channels=[*IDS, "Total"]).n_channels == 5
    assert mts.as_collection(frame, ignore="Total").n_channels == 4
    assert mts.tables.from_pandas(WIDE.assign(Total=WIDE.sum(axis=1)), label="Total")[1].shape == (4,)


def test_a_model_takes_the_summary_channel_that_it_was_fitted_on(saved, capsys):
    frames = [SUMMARIES["a channel"][0] * k for k in (1, 2)]
    model = mts.KNeighborsClassifier().fit(mts.as_collection(frames, totals="keep"), ["a", "b"])
    assert model.predict(frames).tolist() == ["a", "b"]
    with pytest.raises(mts.InputError, match="'Sum' is a summary"):
        model.predict([below(frames[0], Sum=frames[0].sum())])
    path = saved(frames[1].to_csv())
    mts.save(model, path.with_name("model.mlmts"))
    assert main(["predict", str(path.with_name("model.mlmts")), str(path)]) == 0
    assert "5 channels" in capsys.readouterr().out


def test_the_port_of_r_takes_every_column():
    frames = [SUMMARIES["a channel"][0] * k for k in (1, 2)]
    np.testing.assert_array_equal(dis_dtw_1(frames), dis_dtw_1([frame.to_numpy() for frame in frames]))


def test_each_file_of_a_folder_may_have_its_total(saved):
    for name, frame in {"a": SINGLE, "b": SINGLE[:4] + 1}.items():
        path = saved(below(frame, Total=frame.sum()).to_csv(), f"runs/{name}.csv")
    assert_series(mts.read(path.parent, totals="drop")[0], [SINGLE.to_numpy(), SINGLE[:4].to_numpy() + 1])


def test_a_total_is_found_among_thousands_of_names():
    many = pd.DataFrame(RANDOM.normal(size=(2000, 6)), pd.Index([f"shop {k}" for k in range(2000)], name="id"), DAYS)
    X = mts.as_collection(pd.concat([below(many[:900], TOTAL=many.sum()), many[900:]]), totals="drop")
    assert X.names == tuple(many.index)


def test_later_errors_keep_their_lines(saved):
    with pytest.raises(mts.InputError, match="line 4"):
        mts.read(saved("id,t0,t1,t2\nTotal,4,2,9\na,1,2,3\nb,3,,6\n"), totals="drop")


def test_the_command_names_its_own_flag(saved, capsys):
    line = ["features", str(saved(SUMMARIES["Total"][0].to_csv())), "-m", "dft"]
    assert main(line) == 1 and "--totals drop" in capsys.readouterr().err
    assert main([*line, "--totals", "drop"]) == 0 and "4 series" in capsys.readouterr().out
