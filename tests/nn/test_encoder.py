import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from stepgrad import nn

CSV = "height,sex,year\n150,f,2007\n190,m,2007\nNA,NA,2007\n160,f,2007\n"
TABLES = {
    "pandas": pd.read_csv(io.StringIO(CSV)),
    "nullable": pd.read_csv(io.StringIO(CSV)).convert_dtypes(),
    "categorical": pd.read_csv(io.StringIO(CSV), dtype={"sex": "category"}),
    "polars": pl.read_csv(io.StringIO(CSV), null_values="NA"),
    "polars text": pl.read_csv(io.StringIO(CSV)),
    "dict": {"height": [150, 190, None, 160], "sex": ["f", " m", "", "f"], "year": [2007] * 4},
    "rows": [[150, "f", 2007], [190, "m", 2007], [np.nan, None, 2007], [160, "f", 2007]],
}


@pytest.mark.parametrize("kind", TABLES)
def test_every_kind_of_table_gives_the_same_numbers(kind, tmp_path):
    encoder = nn.Encoder()
    with pytest.warns(UserWarning, match="filled missing cells: 1 in .* with 160"):
        X = encoder.fit_transform(TABLES[kind])
    assert X.tolist() == [[0, 1, 0, 0], [1, 0, 1, 0], [0.25, 1, 0, 0], [0.25, 1, 0, 0]]
    assert list(encoder.filled.values()) == [1, 1]
    nn.save(encoder, tmp_path / "e.json")
    assert nn.load(tmp_path / "e.json").inverse_transform(X)[1].tolist() == [190, "m", 2007]


def test_columns_are_matched_by_name():
    encoder = nn.Encoder().fit({"a": [0, 10], "b": ["x", "y"]})
    assert encoder.transform({"extra": [1], "b": ["y"], "a": [20]}).tolist() == [[2, 0, 1]]
    assert encoder.names == ["a", "b=x", "b=y"]
    with pytest.raises(ValueError, match="no column 'a'"):
        encoder.transform({"b": ["y"]})
    with pytest.raises(ValueError, match="'b' has the value 'z'"):
        encoder.transform({"a": [1], "b": ["z"]})


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["1.5", "?", "2", "3"], r"'hp'.*'\?'.*na_values"),
        (["?", "?", "?", "?", "1", "2"], r"'hp'.*'\?'"),
        (["1,5", "2,25", "3,0"], "'hp'.*'1,5'.*decimal"),
        (["10 kg", "12 kg"], "'hp'.*'10 kg'.*units"),
        ([f"row {i}" for i in range(30)], "'hp' looks like ids or free text.*'row 0'"),
        (["male", "female", "Male."], "'hp' has both 'male' and 'Male.'"),
        ([1, np.inf], "'hp' has inf"),
        ([None, None], "'hp' has no values"),
        (pd.Series(pd.to_datetime(["2020-01-01"])), "'hp'.*2020"),
    ],
)
def test_a_spoilt_column_is_named_with_its_value(column, message):
    with pytest.raises(ValueError, match=message):
        nn.Encoder().fit({"hp": column})


def test_a_numbered_id_is_refused_but_a_numbered_quantity_is_not():
    with pytest.raises(ValueError, match="'PassengerId' looks like ids"):
        nn.Encoder().fit({"PassengerId": range(50)})
    assert nn.Encoder().fit({"humid": range(50)}).names == ["humid"]


def test_numbers_can_be_declared_categories():
    encoder = nn.Encoder(categorical=["digit"])
    Y = encoder.fit_transform(pd.DataFrame({"digit": [7, 3, 7]}))
    assert encoder.inverse_transform(Y).tolist() == [[7], [3], [7]]
    assert encoder.inverse_transform([[0.1], [0.9]]).tolist() == [[3], [7]]


def test_the_lectures_two_steps():
    assert nn.min_max([[1, 5], [3, 5], [2, 5]]).tolist() == [[0, 0], [1, 0], [0.5, 0]]
    assert nn.one_hot(list("abbca")).argmax(axis=1).tolist() == [0, 1, 1, 2, 0]


def test_an_accent_is_one_category_however_it_is_stored():
    assert nn.Encoder().fit({"kind": ["Ad\u00e9lie", "Ade\u0301lie", "Gentoo"]}).names == [
        "kind=Adélie",
        "kind=Gentoo",
    ]


def test_a_file_read_with_the_wrong_separator_is_pointed_out():
    with pytest.raises(ValueError, match="sep=';'"):
        nn.Encoder().fit(pd.read_csv(io.StringIO(CSV.replace(",", ";"))))
