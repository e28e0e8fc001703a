"""A folder's small text files are split together, and each must still give what it gives alone."""

from itertools import product

import pytest

import mlmts_c as mts
from tests.sample_data import assert_series

ROWS = [[1.5, 2], [4, 0.25], [-3, 7]]
SAVED = {
    "plain": "x,y\n1.5,2\n4,0.25\n-3,7\n",
    "no last line end": "x,y\n1.5,2\n4,0.25\n-3,7",
    "Windows": "x,y\r\n1.5,2\r\n4,0.25\r\n-3,7\r\n",
    "a lone carriage return": "x,y\n" + "1.5,2\n4,0.25\n-3,7\n" * 25 + "8,1\r2,5\n",
    "a blank line": "x,y\n1.5,2\n\n4,0.25\n-3,7\n",
    "a comment": "x,y\n1.5,2\n4,0.25\n-3,7\n# end\n",
    "a title": "Trial one\nx,y\n1.5,2\n4,0.25\n-3,7\n",
    "quotes": '"x","y"\n"1.5","2"\n"4","0.25"\n"-3","7"\n',
    "tabs": "x\ty\n1.5\t2\n4\t0.25\n-3\t7\n",
}


def test_no_row_passes_from_one_file_to_the_next(tmp_path):
    expected = {name: ROWS * 25 + [[8, 1], [2, 5]] if "lone" in name else ROWS for name in SAVED}
    for names in product(SAVED, repeat=2):
        for i, name in enumerate(names):
            (tmp_path / f"run{i}.csv").write_bytes(SAVED[name].encode())
        assert_series(mts.read(tmp_path)[0], [expected[name] for name in names])


def test_large_and_small_files_keep_their_order(tmp_path, monkeypatch, rng):
    monkeypatch.setattr("mlmts_c.io.delimited.FILES_TOGETHER", 3)
    X = [rng.normal(size=(n, 2)) for n in (5, 8000, 7, 3, 9, 4, 6)]
    for i, x in enumerate(X):
        (tmp_path / f"run{i}.csv").write_text("x,y\n" + "".join(f"{a!r},{b!r}\n" for a, b in x.tolist()))
    assert_series(mts.read(tmp_path)[0], X)


@pytest.mark.parametrize(("row", "message"), [("4,0.25,9", "run1.csv: line 3 has 3"), ("4,NA", "run1.csv, line 3")])
def test_an_error_names_the_file_and_its_own_line(tmp_path, row, message):
    for i in range(3):
        (tmp_path / f"run{i}.csv").write_text(SAVED["plain"].replace("4,0.25", row if i == 1 else "4,0.25"))
    with pytest.raises(ValueError, match=message):
        mts.read(tmp_path)
