"""Genes are found by id, Ensembl id or symbol, and never by their order."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import cams
from cams.reading.frames import dataset_from_frames
from cams_core.errors import InputError
from tests.validation.cohorts import GENES, cohort, model_of, risks

OLD, THEN = cohort(1)
NEW, NOW = cohort(2)
NUMBERS = np.arange(GENES)


def platform(expression, clinical, ids, symbols=None):
    dataset = dataset_from_frames(expression.set_axis(ids), clinical)
    return replace(dataset, symbols=None if symbols is None else list(symbols))


def named(pattern, numbers=NUMBERS):
    return [pattern.format(number) for number in numbers]


@pytest.fixture(scope="module")
def model():
    return model_of(platform(OLD, THEN, named("{}_at"), OLD.index))


@pytest.fixture(scope="module")
def expected(model):
    return risks(model, NEW.set_axis(named("{}_at")))


@pytest.mark.parametrize(("then", "now"), [(".4", ""), (".4", ".11"), ("", ".2")])
def test_an_ensembl_version_does_not_matter(expected, then, now):
    model = model_of(OLD.set_axis(named("ENSG{:011}" + then)), THEN)
    assert_allclose(risks(model, NEW.set_axis(named("ENSG{:011}" + now))[::-1]), expected)


def test_symbols_match_across_platforms_and_find_the_anchors_too(model, expected):
    annotated = platform(NEW, NOW, named("ILMN_{}"), NEW.index.str.lower())
    for data in (annotated, platform(NEW, NOW, NEW.index)):
        result = cams.validate(model, data)
        assert (result.scaling, result.genes.by_symbol) == ("discovery", len(model.signature))
        assert_allclose(result.patients["risk"], expected)


def test_platforms_that_both_number_their_probes_are_matched_by_symbol(expected):
    model = model_of(platform(OLD, THEN, named("{}", NUMBERS + 1), OLD.index))
    assert_allclose(
        risks(model, platform(NEW, NOW, named("{}", GENES - NUMBERS), NEW.index)), expected
    )


@pytest.mark.parametrize("annotated", [True, False])
def test_several_probes_of_a_symbol_count_alike_in_any_order(model, expected, annotated):
    random = np.random.default_rng(0)
    both = pd.concat([NEW + 1, 0.5 * NEW + random.normal(0, 0.2, NEW.shape)])
    ids = np.array(named("p{}", range(2 * GENES))) if annotated else both.index
    results = []
    for order in (np.arange(2 * GENES), random.permutation(2 * GENES)):
        data = platform(both.iloc[order], NOW, ids[order], both.index[order] if annotated else None)
        with pytest.raises(InputError, match="reference cohort"):
            cams.predict(model, data)
        results.append(cams.validate(model, data))
        assert_allclose(risks(results[0].model, data), results[0].patients["risk"])
    assert results[0].model == results[1].model
    assert np.corrcoef(results[0].patients["risk"].rank(), pd.Series(expected).rank())[0, 1] > 0.98


def test_rows_of_one_name_in_the_search_count_alike_in_any_order():
    def doubled(expression):
        return pd.concat([expression, expression[100:110] - 3])

    model = model_of(doubled(OLD), THEN)
    placed = cams.predict(model, doubled(NEW))
    assert placed.attrs["genes"]["missing"] == []
    assert_allclose(risks(model, doubled(NEW)[::-1]), placed["risk"])
    assert abs(np.log(placed["risk"]).mean()) < 0.5


def test_a_sibling_probe_stands_in_only_once_it_is_calibrated(model, expected):
    lost = model.signature[0]
    ids = ["sibling" if name == lost.gene else name for name in named("{}_at")]
    data = platform(NEW.add(3.0 * (NEW.index == lost.symbol), axis=0), NOW, ids, NEW.index)
    assert cams.predict(model, data).attrs["genes"]["missing"] == [lost.gene]
    result = cams.validate(model, data)
    assert (result.genes.missing, result.model.signature[0].probes) == ([], ["sibling"])
    assert_allclose(np.log(result.patients["risk"]), np.log(expected), atol=0.3)


def test_an_array_is_taken_only_for_an_array_of_the_same_rows(expected):
    model = model_of(OLD.to_numpy(), THEN)
    assert_allclose(risks(model, NEW.to_numpy()), expected)
    numbered = model_of(OLD.set_axis(named("{}", NUMBERS + 1)), THEN)
    for source, array in ((model, NEW.to_numpy()[1:]), (numbered, NEW.to_numpy())):
        with pytest.raises(InputError, match="no gene ids"):
            cams.predict(source, array)
