"""Files in the forms of real phone, wearable, market, weather and machine exports, with what each holds."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

V = np.random.default_rng(12).normal(size=(500, 8)).round(3)
DAYS = pd.bdate_range("2024-03-04", periods=10)  # over a weekend on which New York changes its clocks


class Case(NamedTuple):
    text: str
    series: Any
    channels: Any = None
    options: dict[str, Any] | None = None  # needed; the errors must advise them, one after another
    labels: Any = None
    names: Any = None


def lines(header, *columns, sep=","):
    cells = zip(*(np.column_stack([np.array(column, object)]).tolist() for column in columns), strict=True)
    return header + "".join(sep.join(str(cell) for part in row for cell in part) + "\n" for row in cells)


JITTER = 500 + 0.004 * np.r_[0:8, 7, 9:14, 11.5:17]
MONTHS = pd.date_range("2024-07", periods=12, freq="MS").strftime("%b")
USERS = [3, 4, 3, 4, 5, 5, 3, 4]
PAIRS = [V[:3, :2], V[3:6, :2], V[6:9, :2], V[9:12, :2]]
CASES = {
    "a subject's trials, one a row": Case(
        lines("subject,label,t0,t1,t2,t3,t4\n", [1, 1, 2, 2], ["walk", "walk", "run", "run"], V[:4, :5]),
        V[:4, :5],
        labels=["walk", "walk", "run", "run"],
    ),
    "many trials of few steps": Case(
        lines("subject,t0,t1,t2\n", [1] * 6 + [2] * 6, V[:12, :3]), V[:12, :3], options={"series": "rows"}
    ),
    "thermometers of two rooms": Case(
        lines("id,T1,T2,T3\n", [1] * 6 + [2] * 6, V[:12, :3]),
        [V[:6, :3], V[6:12, :3]],
        ("T1", "T2", "T3"),
        {"series": "long"},
    ),
    "one recording of numbered channels": Case(
        lines(",".join(f"emg{k}" for k in range(1, 9)) + ",label\n", V, ["fist"] * 500),
        [V],
        tuple(f"emg{k}" for k in range(1, 9)),
        {"series": "single"},
        ["fist"],
    ),
    "one recording of thermometers": Case(
        lines("T1,T2,T3\n", V[:, :3]), [V[:, :3]], ("T1", "T2", "T3"), {"series": "single"}
    ),
    "an id that counts the rows": Case(
        lines("id,ax,ay\n", range(1, 41), V[:40, :2]),
        [V[:40, :2]],
        ("ax", "ay"),
        {"series": "single", "id": False, "ignore": "id"},
    ),
    "an id that counts the rows of many channels": Case(
        lines("id," + ",".join(f"emg{k}" for k in range(1, 25)) + "\n", range(40), V[:120].reshape(40, 24)),
        [V[:120].reshape(40, 24)],
        tuple(f"emg{k}" for k in range(1, 25)),
        {"series": "single", "id": False, "ignore": "id"},
    ),
    "a count of users": Case(
        lines("time,user,load\n", range(8), USERS, V[:8, 0]),
        [np.c_[USERS, V[:8, 0]]],
        ("user", "load"),
        {"id": False, "series": "single", "channels": ["user", "load"]},
    ),
    "users who take turns": Case(
        lines("user,load\n", [1, 2] * 4, V[:8, 0]), [V[:8:2, 0], V[1:8:2, 0]], ("load",), {"id": "user"}
    ),
    "devices that take turns": Case(
        lines("time,device,x\n", range(8), [7, 9] * 4, V[:8, 0]), [V[:8:2, 0], V[1:8:2, 0]], ("x",), {"id": "device"}
    ),
    "a count of steps": Case(
        lines("id,step,hr\n", ["a"] * 5, [3, 1, 4, 2, 5], V[:5, 0]),
        [np.c_[[3, 1, 4, 2, 5], V[:5, 0]]],
        ("step", "hr"),
        {"time": False, "channels": ["step", "hr"]},
    ),
    "steps out of order": Case(
        lines("id,step,hr\n", ["a"] * 5, [3, 1, 4, 2, 5], V[:5, 0]), [V[[1, 3, 0, 2, 4], 0]], ("hr",), {"time": "step"}
    ),
    "a phone's second clock": Case(
        lines("time,seconds_elapsed,z,y,x\n", 17 * 10**17 + 10**7 * np.arange(9), np.arange(2, 11) / 100, V[:9, :3]),
        [V[:9, :3]],
        ("z", "y", "x"),
        {"ignore": "seconds_elapsed"},
    ),
    "a second clock of any name": Case(
        lines("date,Uhr,x\n", pd.date_range("2024-05-06", periods=20, freq="h"), 7 + 3600 * np.arange(20), V[:20, 0]),
        [V[:20, 0]],
        ("x",),
        {"ignore": "Uhr"},
    ),
    "a stamp of whole seconds": Case(
        lines(
            "Timestamp,Milliseconds,X,Y,Z\n",
            [f"2024-05-06 10:00:0{k // 5}" for k in range(20)],
            1 + 200 * np.arange(20),
            V[:20, :3],
        ),
        [V[:20, :3]],
        ("X", "Y", "Z"),
        {"time": "Milliseconds", "ignore": "Timestamp"},
    ),
    "a coarse stamp alone": Case(
        lines("time,x,y\n", np.arange(20) // 5, V[:20, :2]),
        [V[:20, :2]],
        ("x", "y"),
        {"time": False, "series": "single", "ignore": "time"},
    ),
    "a clock that wavers and repeats": Case(
        lines("timestamps,C1,C2\n", JITTER.round(3), np.arange(20) + 0.5, V[:20, 0]),
        [np.c_[np.arange(20) + 0.5, V[:20, 0]]],
        ("C1", "C2"),
        {"time": False, "series": "single", "ignore": "timestamps"},
    ),
    "a clock that wavers": Case(
        lines("timestamps,u,v\n", JITTER[9:].round(3), V[:11, :2]),
        [V[:11, :2]],
        ("u", "v"),
        {"time": False, "series": "single", "ignore": "timestamps"},
    ),
    "a copied row": Case("time,x\n1,0.5\n2,1.5\n2,1.5\n3,2.25\n", [[0.5, 1.5, 2.25]], ("x",), {"duplicates": "first"}),
    "trading days with an offset": Case(
        lines("Date,Open,Close\n", DAYS.tz_localize("America/New_York"), V[:10, :2]), [V[:10, :2]], ("Open", "Close")
    ),
    "closing times": Case(lines("Date,x\n", DAYS + pd.Timedelta("16h"), V[:10, 0]), [V[:10, 0]], ("x",)),
    "a market that rests on Fridays": Case(
        lines("Date,x\n", pd.bdate_range("2024-03-03", periods=30, freq="C", weekmask="1111001"), V[:30, 0]),
        [V[:30, 0]],
        ("x",),
    ),
    "years and quarters": Case(
        lines("year,quarter,income,savings\n", np.repeat([2020, 2021], 4), [1, 2, 3, 4] * 2, V[:8, :2]),
        [V[:8, :2]],
        ("income", "savings"),
    ),
    **{
        f"periods such as {first}": Case(lines("Period,x\n", [first, *others], V[:3, 0]), [V[:3, 0]], ("x",))
        for first, *others in [
            ("2020 Q3", "2020 Q4", "2021 Q1"),
            ("Q3 2020", "Q4 2020", "Q1 2021"),
            ("2020M11", "2020M12", "2021M01"),
            ("2020-W52", "2020-W53", "2021-W01"),
            ("11/2020", "12/2020", "01/2021"),
        ]
    },
    "a row of units": Case(
        lines("time,temp,pressure\ns,degC,hPa\n", range(6), V[:6, :2]), [V[:6, :2]], ("temp", "pressure")
    ),
    "units with no time": Case(lines("id,ax,ay\n,m/s^2,m/s^2\n", ["a"] * 6, V[:6, :2]), [V[:6, :2]], ("ax", "ay")),
    "a row of descriptions": Case(
        lines("id,a,b\n,indoors,outdoors\n", ["a"] * 6, V[:6, :2]), [V[:6, :2]], ("a", "b"), {"skip_rows": 1}
    ),
    "a title as wide as the table": Case(lines("Station,Oslo\ntime,x\n", range(6), V[:6, 0]), [V[:6, 0]], ("x",)),
    "a logger's four lines": Case(
        lines(
            '"TOA5","Site","CR6","1","CR6.Std","CPU:a","2","Table"\n"TIMESTAMP","RECORD","AirT","RH"\n'
            '"TS","RN","Deg C","%"\n"","","Avg","Smp"\n',
            [f'"2024-05-06 0{k}:00:00"' for k in range(6)],
            range(6),
            V[:6, :2],
        ),
        [V[:6, :2]],
        ("AirT", "RH"),
        {"ignore": "RECORD"},
    ),
    "a buoy, newest first": Case(
        "#YY  MM DD hh mm WSPD PRES\n#yr  mo dy hr mn m/s   hPa\n"
        "2024 06 01 01 00  5.5 1010\n2024 06 01 00 00   MM 1012\n2024 05 31 23 00  4.5 1011\n",
        [[[4.5, 1011], [5, 1012], [5.5, 1010]]],
        ("WSPD", "PRES"),
        {"na_values": "MM", "missing": "interpolate"},
    ),
    "one ticker under three rows": Case(
        lines("Price,Close,High,Volume\nTicker,AAA,AAA,AAA\nDate,,,\n", DAYS[:5].date, V[:5, :3]),
        [V[:5, :3]],
        ("Close", "High", "Volume"),
        names=("AAA",),
    ),
    "tickers under three rows": Case(
        lines(
            "Price,Close,Close,Close,High,High,High\nTicker,AAA,BBB,CCC,AAA,BBB,CCC\nDate,,,,,,\n",
            DAYS[:5].date,
            V[:5, :6],
        ),
        [V[:5, [k, k + 3]] for k in range(3)],
        ("Close", "High"),
        names=("AAA", "BBB", "CCC"),
    ),
    "two headings of unknown kinds": Case(
        lines(",left,left,right,right\ntime,x,y,x,y\n", range(5), V[:5, :4]),
        [V[:5, :2], V[:5, 2:4]],
        ("x", "y"),
        {"id": 0},
        names=("left", "right"),
    ),
    "subjects by activities": Case(
        lines(
            "user,activity,time,x,y\n", [1] * 6 + [2] * 6, (["walk"] * 3 + ["run"] * 3) * 2, [0, 1, 2] * 4, V[:12, :2]
        ),
        PAIRS,
        ("x", "y"),
        {"id": ["user", "activity"], "label": "activity"},
        ["walk", "run"] * 2,
    ),
    "an id in two parts": Case(
        lines(
            "Province,Country,Lat,Long,1/22/20,1/23/20,1/24/20,1/25/20\n",
            ["", "East", "West"],
            ["Aland", "Borland", "Borland"],
            V[:3, :6],
        ),
        V[:3, 2:6],
        options={"id": ["Province", "Country"]},
        names=("Aland", "East/Borland", "West/Borland"),
    ),
    "a semicolon after each record": Case(
        lines("", [4] * 8 + [9] * 8, ["Walk"] * 8 + ["Sit"] * 8, [*range(0, 400, 50)] * 2, V[:16, :3]).replace(
            "\n", ";\n"
        ),
        [V[:8, :3], V[8:16, :3]],
        options={"label": 1, "series": "long", "id": 0, "time": 2},
        labels=["Walk", "Sit"],
    ),
    "an empty series": Case(
        "name,label,2001,2002\nNorth,a,1.5,1.7\nIsle,b,,\nSouth,c,2.5,2.1\n",
        [[1.5, 1.7], [2.5, 2.1]],
        options={"empty": "drop"},
        labels=["a", "c"],
        names=("North", "South"),
    ),
    "a last row of NA": Case("time,x\n1,0.5\n2,1.5\n3,NA\n", [[0.5, 1.5, 1.5]], ("x",), {"missing": "previous"}),
    "a blank line in one column": Case(
        "value\n0.5\n\n1.5\n\n", [[0.5, 1, 1.5]], ("value",), {"series": "single", "missing": "interpolate"}
    ),
    "dates either way": Case(
        "date,x\n01/02/2024,1.5\n02/02/2024,2.5\n", [[1.5, 2.5]], ("x",), {"time_format": "%d/%m/%Y"}
    ),
    "thousands or a fraction": Case("time;x\n0;12\n1;1,250\n", [[12, 1.25]], ("x",), {"decimal": ","}),
    "a gap": Case("time,x\n1,0.5\n2,1.5\n3,0.25\n5,2\n", [[0.5, 1.5, 0.25, 2]], ("x",), {"missing": "drop"}),
    "steps counted back": Case(lines("id,t-2,t-1,t0,t1\n", ["a", "b"], V[:2, :4]), V[:2, :4]),
    "lags, the oldest first": Case(
        lines("id,x_lag2,y_lag2,x_lag1,y_lag1\n", ["a", "b"], V[:2, :4]),
        V[:2, :4].reshape(2, 2, 2),
        ("x_lag", "y_lag"),
    ),
    "steps after a dash": Case(lines("id,day-1,day-3,day-2\n", ["a", "b"], V[:2, :3]), V[:2, [0, 2, 1]]),
    **{
        f"headings such as {headings[:12]}": Case(
            lines(f"id,{headings}\n", ["a", "b"], V[:2, :4]), V[:2, :4], options={"time": False}
        )
        for headings in (
            "sales_2020_11,sales_2020_12,sales_2021_1,sales_2021_2",
            "Q3 FY20,Q4 FY20,Q1 FY21,Q2 FY21",
            "X1.30.20,X1.31.20,X2.1.20,X2.2.20",
            "Nov2020,Dec2020,Jan2021,Feb2021",
            "t0.5,t1.0,t1.5,t2.0",
        )
    },
    "channels by years": Case(
        lines("id,gdp_2020,gdp_2021,pop_2020,pop_2021\n", ["a", "b"], V[:2, :4]),
        V[:2, :4].reshape(2, 2, 2).transpose(0, 2, 1),
        ("gdp", "pop"),
    ),
    "numbered channels by years": Case(
        lines("id,pm10_2020,pm25_2020,pm10_2021,pm25_2021\n", ["a", "b"], V[:2, :4]),
        V[:2, :4].reshape(2, 2, 2),
        ("pm10", "pm25"),
    ),
    "the command's own table of scores": Case(lines("series,score,outlier\n", range(9), V[:9, :2]), V[:9, :2]),
    "the command's own table of clusters": Case(lines("series,cluster\n", range(9), V[:9, 0]), V[:9, :1], ("cluster",)),
    "a few rows of features": Case(lines("name,mean,trend,entropy\n", ["a", "b"], V[:2, :3]), V[:2, :3]),
    "the hours of each date": Case(
        lines("Date,Hr,x\n", np.repeat(DAYS[:2].date, 24), [*range(24)] * 2, V[:48, 0]), [V[:48, 0]], ("x",)
    ),
    "hours of sleep": Case(lines("Date,Hr\n", DAYS[:3].date, [6, 8, 7]), [[6, 8, 7]], ("Hr",)),
    "a pandas Series with no name": Case(lines(",0\n", DAYS[:3].date, V[:3, 0]), [V[:3, 0]], ("0",)),
    "a pandas Series": Case(lines(",x\n", DAYS[:3].date, V[:3, 0]), [V[:3, 0]], ("x",)),
    "years said twice": Case(lines("id,1990 [YR1990],1991 [YR1991]\n", ["a", "b"], V[:2, :2]), V[:2, :2]),
    "months in the order of the alphabet": Case(
        lines("name,Apr,Feb,Jan,Mar\n", ["a", "b"], V[:2, :4]), V[:2, [2, 1, 3, 0]]
    ),
    "months of a fiscal year, and their total": Case(
        lines("name,Nov,Dec,Jan,Feb,Total\n", ["a", "b"], V[:2, :5]), V[:2, :4], options={"ignore": "Total"}
    ),
    "a year in each row": Case(
        lines("YEAR,JAN,FEB,MAR,APR,MAY,JUN,JUL,AUG,SEP,OCT,NOV,DEC\n", [1950, 1951], V[:2], V[2:4, :4]),
        np.c_[V[:2], V[2:4, :4]],
        options={"series": "rows", "id": ["YEAR"]},
    ),
    "notes with a date above a header of years": Case(
        lines("Source,A bank,\n\nUpdated,2024-06-28,\n\nName,1960,1961,1962,1963\n", ["a", "b"], V[:2, :4]), V[:2, :4]
    ),
    "dates and a few hours": Case(
        lines("date,hour,x\n", [20240506] * 2 + [20240507] * 2, [23, 24, 1, 2], V[:4, 0]),
        [V[:4, 0]],
        ("x",),
        {"time": ["date", "hour"]},
    ),
    "years and their days": Case(
        lines("YEAR,DOY,x\n", [2024, 2024, 2025], [365, 366, 1], V[:3, 0]), [V[:3, 0]], ("x",)
    ),
    "years and the names of months": Case(
        lines("Year,Month,x\n", [2023, 2024, 2024], ["Dec", "Feb", "Jan"], V[:3, 0]), [V[[0, 2, 1], 0]], ("x",)
    ),
    "years and weeks": Case(
        lines("year,week,x\n", [2022] * 52 + [2023] * 8, [*range(1, 53), *range(1, 9)], V[:60, 0]),
        [V[:60, 0]],
        ("x",),
        {"time": False, "ignore": ["year", "week"], "series": "single"},
    ),
    "a year of two digits first": Case(
        lines("date,x\n", ["24-01-30", "24-01-31", "24-02-01"], V[:3, 0]),
        [V[:3, 0]],
        ("x",),
        {"time_format": "%y-%m-%d"},
    ),
    "a year of two digits last": Case(
        lines("date,x\n", ["29-01-24", "30-01-24", "31-01-24"], V[:3, 0]), [V[:3, 0]], ("x",)
    ),
    "a packet's number": Case(
        lines("n,x,time\n", np.arange(100) % 32, V[:100, 0], range(100)), [V[:100, 0]], ("x",), {"ignore": "n"}
    ),
    "another machine's clock": Case(
        lines("time,host,x\n", np.arange(200) / 100, (5000 + 10 * np.arange(200) + V[:200, 1]).round(2), V[:200, 0]),
        [V[:200, 0]],
        ("x",),
        {"ignore": "host"},
    ),
    "one channel beside a count of rows": Case(
        lines("id,x\n", range(9), V[:9, 0]), [V[:9, 0]], ("x",), {"series": "single", "id": False, "ignore": "id"}
    ),
    "a channel with a label's name": Case(
        lines("time,activity,light\n", range(9), V[:9, :2]),
        [V[:9, :2]],
        ("activity", "light"),
        {"label": False, "channels": ["activity", "light"]},
    ),
    "one label after another": Case(
        lines("time,x,label\n", range(6), V[:6, 0], ["sit"] * 3 + ["run"] * 3),
        [V[:3, 0], V[3:6, 0]],
        ("x",),
        {"id": ["label"], "label": "label"},
        ["sit", "run"],
    ),
    "towns and their weather": Case(
        lines("town,time,x,sky\n", ["A"] * 3 + ["B"] * 3, [0, 1, 2] * 2, V[:6, 0], ["sun", "rain"] * 3),
        [V[:3, 0], V[3:6, 0]],
        ("x",),
        {"id": "town", "ignore": "sky"},
    ),
    "awkward names in a cure": Case(
        'time,x,"it\'s, a note",-z\n1,0.5,a,p\n2,1.5,b,q\n', [[0.5, 1.5]], ("x",), {"ignore": [2, "-z"]}
    ),
    "months by name": Case(lines("Month,x,y\n", MONTHS, V[:12, :2]), [V[:12, :2]], ("x", "y")),
    "weekdays in the order of the alphabet": Case(
        lines("Day,x\n", ["Fri", "Mon", "Thu", "Tue", "Wed"], V[[4, 0, 3, 1, 2], 0]),
        [V[:5, 0]],
        ("x",),
        {"time": "Day"},
    ),
    "months down and years across": Case(
        lines("Month,2023,2024\n", MONTHS, V[:12, :2]),
        V[:12, :2].T,
        None,
        {"series": "columns"},
        names=("2023", "2024"),
    ),
    "years down and quarters across": Case(
        lines("Year,Q1,Q2,Q3,Q4\n", [2023, 2024], V[:2, :4]), V[:2, :4], None, {"series": "rows", "id": ["Year"]}
    ),
    "rows that are named by months": Case(
        lines(",High 2014,Low 2014\n", MONTHS, V[:12, :2]),
        [V[:12, :2]],
        ("High 2014", "Low 2014"),
        {"series": "single", "time": 0},
    ),
    "rows that are named by weeks": Case(
        lines("Period,store1,store2\n", [f"Week {k}" for k in range(1, 6)], V[:5, :2]),
        V[:5, :2].T,
        options={"series": "columns", "time": "Period"},
    ),
    "a corner that names the headings": Case(
        lines("Year,2020,2021,2022\n", ["shop1", "shop2"], V[:2, :3]),
        V[:2, :3],
        options={"id": "Year", "series": "rows"},
    ),
    "a channel in each row, under dates": Case(
        lines("date,2024-01-01,2024-01-02,2024-01-03\n", ["x", "y"], V[:2, :3]),
        [V[:2, :3].T],
        ("x", "y"),
        {"channel": "date", "series": "rows"},
    ),
    "as many attributes as years": Case(
        lines("id,lat,lon,2020,2021\n", ["a", "b"], V[:2, :4]), V[:2, 2:4], options={"ignore": ["lat", "lon"]}
    ),
    "channels that begin as months do": Case(
        lines("id,margin,market\n", ["a"] * 3 + ["b"] * 3, V[:6, :2]), [V[:3, :2], V[3:6, :2]], ("margin", "market")
    ),
    "totals above the header": Case(
        "Total,5,7\ndate,x,y\n2024-01-01,1,2\n2024-01-02,4,5\n", [[[1, 2], [4, 5]]], ("x", "y")
    ),
    "a total with no name": Case(
        ",t0,t1,t2\na,1,2,3\nb,4,5,6\n,5,7,9\n", [[1, 2, 3], [4, 5, 6]], options={"totals": "drop"}, names=("a", "b")
    ),
    "a grand total of rows that are not shown": Case(
        "id,t0,t1,t2\na,1,2,3\nb,4,5,6\nGrand Total,50,70,90\n", [[1, 2, 3], [4, 5, 6]], options={"totals": "drop"}
    ),
    "carriage returns, and one line feed": Case("time,x\r1,0.5\r2,1.5\n", [[0.5, 1.5]], ("x",)),
    "ids that may be two spellings of one": Case(
        lines("id,time,x\n", ["North", "North", "north", "north"], range(4), V[:4, 0]),
        [V[:2, 0], V[2:4, 0]],
        ("x",),
        {"id": "id"},
    ),
    "ids that differ in case, at the same times": Case(
        lines("id,time,x\n", ["A", "A", "a", "a"], [0, 1, 0, 1], V[:4, 0]), [V[:2, 0], V[2:4, 0]], ("x",)
    ),
}
