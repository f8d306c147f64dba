"""Validation of the options that accompany `language="unbiased"`."""

from satvs.api.options import Options, load_dataset, reject_options
from satvs.model.dataset import Dataset
from satvs.model.instance_space import UNBIASED_OPTION, InstanceSpace
from satvs.tables.options import TableSource


def load_unbiased_dataset(data: TableSource, options: Options) -> Dataset:
    """Read `data`. Raise `InputError` if `options` add a bias, or if a domain is not finite."""
    bias_defaults = dict.fromkeys(["terms", "max_attributes", "given", "tolerance", "bins"])
    reject_options(options, t"{UNBIASED_OPTION}", noise=0, **bias_defaults)
    dataset = load_dataset(data, {**options, "language": "sets"})
    InstanceSpace(dataset.schema)
    return dataset
