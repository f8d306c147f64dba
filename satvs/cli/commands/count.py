"""The `count` command."""

from satvs.cli.options import CommandOptions, Data, Json
from satvs.cli.output import print_json, print_json_on_timeout, print_line
from satvs.cli.status import ExitStatus
from satvs.formulas.notation.plain_text import format_integer
lazy from satvs.api.spaces import learn


def run_command(options: CommandOptions, data: Data = None, json: Json = False) -> ExitStatus:
    """Count the hypotheses that fit, without listing them.

    Example: satvs count --example enjoysport --noise 1
    """
    with print_json_on_timeout({"count": None, "count_lower_bound": 0}, is_enabled=json):
        result = learn(data, **options).count_until_timeout()
    if result.count is None:
        if json:
            print_json({"count": None, "count_lower_bound": result.lower_bound})
        elif result.lower_bound:
            print_line(f"at least {format_integer(result.lower_bound, grouped=False)}")
        raise TimeoutError
    if json:
        print_json({"count": result.count})
    else:
        print_line(format_integer(result.count, grouped=False))
    return ExitStatus.SUCCESS
