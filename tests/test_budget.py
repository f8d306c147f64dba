import math
from itertools import islice, repeat

import pytest

from satvs.budget import BudgetExhausted, PortfolioEntry, WorkBudget, allot_time, run_portfolio
from satvs.deadline import OutOfTime, get_remaining_seconds, limit_time


def test_budget_is_exhausted_only_past_its_ticks():
    budget = WorkBudget(10)
    budget.charge_ticks(10)
    with pytest.raises(BudgetExhausted):
        budget.charge_ticks(0.5)


def test_budget_and_portfolio_check_the_deadline():
    with limit_time(0), pytest.raises(OutOfTime):
        WorkBudget().charge_ticks(1)
    with limit_time(0), pytest.raises(OutOfTime):
        next(run_portfolio([PortfolioEntry(repeat(1))]))


def test_portfolio_divides_ticks_by_weight():
    entries = [PortfolioEntry(repeat(1)), PortfolioEntry(repeat(2), weight=4)]
    steps = list(islice(run_portfolio(entries), 300))
    assert (steps.count(1), 2 * steps.count(2)) == (100, 400)


def test_portfolio_delays_an_entry_until_the_others_have_run_or_ended():
    for step_count, expected in [(4, [1, 1, 1, 7, 1]), (1, [1, 7])]:
        entries = [PortfolioEntry(repeat(1, step_count)), PortfolioEntry(iter([7]), 2.5)]
        assert list(run_portfolio(entries)) == expected


def test_allotted_time_is_a_capped_fraction_of_the_remainder():
    with limit_time(4000):
        with allot_time(0.25) as seconds:
            assert 900 < get_remaining_seconds() <= seconds <= 1000
        with allot_time(0.25, max_seconds=100):
            assert 50 < get_remaining_seconds() <= 100
        assert get_remaining_seconds() > 3900
    with allot_time(0.25):
        assert get_remaining_seconds() == math.inf
