"""Equal-frequency discretisation of the numeric and date attributes (option `bins`).

A binned attribute has one value code per bin. Its cuts are a subset of the thresholds of the
original attribute, so every binned hypothesis is also a hypothesis over the original schema.

>>> from satvs.model.dataset import make_dataset
>>> schema = Schema((Numeric("x", tuple("12345678")),))
>>> binned = bin_dataset(make_dataset(schema, [(code,) for code in range(8)], [True] * 8), 4)
>>> list_cuts(binned), binned.codes[:, 0].tolist()
({'x': ['2.5', '4.5', '6.5']}, [0, 0, 1, 1, 2, 2, 3, 3])
"""

from dataclasses import replace

import numpy as np

from satvs.bitset import IndexArray, bools_to_mask, make_mask, mask_to_bools
from satvs.model.attributes import Attribute, Numeric
from satvs.model.dataset import Binning, CodeArray, Dataset, get_row_dtype
from satvs.model.schema import Schema, Term


def bin_dataset(dataset: Dataset, bin_count: int) -> Dataset:
    """Merge the values of each numeric attribute that has more than `bin_count` of them."""
    attributes, code_maps = list(dataset.schema), {}
    for index, attribute in enumerate(dataset.schema):
        if (attribute.is_numeric or attribute.is_temporal) and len(attribute.values) > bin_count:
            last_codes = _find_quantile_codes(attribute, dataset.codes[:, index], bin_count)
            code_maps[index] = last_codes.searchsorted(np.arange(attribute.size))
            attributes[index] = _keep_cuts(attribute, last_codes[:-1])
    codes = np.empty(dataset.codes.shape, get_row_dtype(attributes), order="F")
    for index, column in enumerate(dataset.codes.T):
        codes[:, index] = code_maps[index][column] if index in code_maps else column
    binning = Binning(bin_count, dataset.schema, dataset.codes, code_maps)
    return replace(dataset, schema=Schema(tuple(attributes)), codes=codes, binning=binning)


def coarsen_cube(binning: Binning, cube: Term) -> Term:
    """Return the bins that intersect `cube`, which is over the unbinned schema."""
    masks = list(cube)
    for index, code_map in binning.code_maps.items():
        bin_codes = code_map[mask_to_bools(cube[index], len(code_map))]
        masks[index] = make_mask(np.unique(bin_codes).tolist())
    return tuple(masks)


def refine_cube(binning: Binning, cube: Term) -> Term:
    """Return the unbinned cube that contains the same instances as the binned `cube`."""
    masks = list(cube)
    for index, code_map in binning.code_maps.items():
        masks[index] = bools_to_mask(mask_to_bools(cube[index], int(code_map[-1]) + 1)[code_map])
    return tuple(masks)


def restrict_to_first_values(binning: Binning, cube: Term) -> Term:
    """Return the bins whose first value is in the unbinned `cube`. A mask may become empty."""
    masks = list(cube)
    for index, code_map in binning.code_maps.items():
        first_codes = np.unique(code_map, return_index=True)[1]
        masks[index] = bools_to_mask(mask_to_bools(cube[index], len(code_map))[first_codes])
    return tuple(masks)


def list_cuts(dataset: Dataset) -> dict[str, list[str]]:
    """Return the cuts of each attribute that binning changed, as rules print them."""
    attributes = [dataset.schema[i] for i in dataset.binning.code_maps] if dataset.binning else []
    return {attribute.name: list(attribute.values[:-1]) for attribute in attributes}


def _find_quantile_codes(attribute: Attribute, column: CodeArray, bin_count: int) -> IndexArray:
    """Return the last value code of each bin. Tied quantiles give fewer than `bin_count` bins."""
    value_count = len(attribute.values)
    cumulative_counts = np.bincount(column, minlength=value_count)[:value_count].cumsum()
    scaled_ranks = np.arange(1, bin_count) * cumulative_counts[-1]
    quantile_codes = (cumulative_counts * bin_count).searchsorted(scaled_ranks)
    # A quantile at the maximum value cuts below it, because there is no threshold above it.
    return np.append(np.unique(quantile_codes.clip(max=value_count - 2)), value_count - 1)


def _keep_cuts(attribute: Attribute, codes: IndexArray) -> Numeric:
    """Return `attribute` with only the thresholds above `codes`. Integers become real numbers."""
    if not isinstance(attribute, Numeric):
        attribute = Numeric(
            attribute.name,
            attribute.values,
            has_missing=attribute.has_missing,
            source=attribute.source,
        )
    return replace(attribute.keep_thresholds(codes.tolist()), aliases=())
