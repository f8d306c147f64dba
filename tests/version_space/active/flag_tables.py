"""Tables of on/off flags, and oracles with planted causes."""

import csv


def write_flag_table(directory, flag_count, has_positive_row=True):
    """Write a table with one positive row, all flags on. Return its path and schema option."""
    names = [f"f{index}" for index in range(flag_count)]
    path = directory / "flags.csv"
    path.write_text(",".join(names) + ",bug\n" + ("on," * flag_count + "yes\n") * has_positive_row)
    return path, {"schema": {name: ["on", "off"] for name in names}}


def write_schema_file(directory, options):
    """Write the schema option of `write_flag_table` as a file, and return its path."""
    (path := directory / "flags.toml").write_text(
        "[attributes]\n" + "".join(f'{name} = ["on", "off"]\n' for name in options["schema"])
    )
    return path


def make_oracle(*causes):
    """Return an oracle that accepts the instances that satisfy any of `causes`."""
    return lambda query: any(cause.items() <= query.instance.items() for cause in causes)


def format_cause(cause):
    return " ∧ ".join(f"{name}({value})" for name, value in cause.items()) or "⊤"


def make_cause(*indices):
    return {f"f{index}": "on" for index in sorted(indices)}


CAUSES = [make_cause(1, 2), {"f4": "off", "f5": "on", "f6": "off"}]
EXPECTED_LOGIC = list(map(format_cause, CAUSES))
SHELL_TEST = "[ $SATVS_f1$SATVS_f2 != onon ] && [ $SATVS_f4$SATVS_f5$SATVS_f6 != offonoff ]"


def assert_labels_match_causes(path):
    for row in csv.DictReader(path.read_text().splitlines()):
        assert (row["bug"] == "yes") == any(cause.items() <= row.items() for cause in CAUSES)
