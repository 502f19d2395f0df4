import numpy as np
import pandas as pd
import pytest

from geneloom.errors import InputError
from geneloom.loaders.table import Table
from geneloom.sources.expression import ExpressionSource
from geneloom.sources.similarity import courses, measure, neighbour_edges

SOURCE = ExpressionSource(kind="expression", path="x", neighbours=1)


def table(values, times, series=""):
    names = [f"s{i}" for i in range(len(times))]
    rows = pd.DataFrame(values.values(), columns=names, dtype=float)
    rows.insert(0, "gene", list(values))
    samples = pd.DataFrame({"sample": names, "condition": "wet", "series": series, "time": times})
    return Table(rows, len(rows), samples=samples)


def test_replicates_are_averaged_times_ordered_and_series_kept_apart():
    values = {"a": [9, 1, 3, 5, 7, 8, np.nan], "flat": [2] * 7}
    genes, series, lengths = courses(table(values, [12, 0.5, 0.5, 3, 2, 1, 1], list("xxxxyyy")), "wet")
    assert (genes.tolist(), series.tolist(), lengths) == (["a"], [[2, 5, 9, 8, 7]], [3, 2])


def test_the_weight_is_the_inverse_distance():
    values = {"a": [0, 1, 0], "b": [0, 1.5, 0], "c": [0, 5.5, 0]}
    edges = neighbour_edges("x", SOURCE, table(values, [1, 2, 3]), "cpu")
    assert edges.to_numpy().tolist() == [["a", "b", "wet", 2], ["b", "a", "wet", 2], ["c", "b", "wet", 0.25]]


def test_samples_that_form_no_time_course_are_correlated():
    values = {"a": [1, 2, 3, 4], "b": [10, 20, 30, 40], "opposite": [4, 3, 2, 1], "blip": [0, 0, 0, 9]}
    two_times = table(values, [1, 1, 2, 2])
    assert measure("x", SOURCE, two_times) == "correlation"
    edges = neighbour_edges("x", SOURCE, two_times, "cpu")
    assert edges[["start", "end"]].to_numpy().tolist() == [["a", "b"], ["b", "a"]]
    np.testing.assert_allclose(edges["weight"], 1, rtol=1e-5)


def test_dtw_without_times_is_refused():
    with pytest.raises(InputError, match="s1 has none"):
        measure("x", SOURCE.model_copy(update={"similarity": "dtw"}), table({"a": [1, 2]}, [1, np.nan]))
