"""A date column, in any spelling, against brute force over the ranks of its values."""

import satvs
from tests.brute import Case, Column
from tests.untidy_tables import make_column_kinds


def check_dates(rng, output_directory):
    kinds = make_column_kinds(rng).values()
    kind = rng.choice([k for k in kinds if k.sql_type.startswith(("DATE", "TIMESTAMP"))])
    values = sorted(rng.sample(kind.values, rng.randint(5, 9)))
    texts = [kind.spell(rng, value) for value in values]
    if "/" in texts[0] and max(value.day for value in values) <= 12:
        return  # The order of day and month is ambiguous.
    low, high = sorted(rng.choices(range(len(values)), k=2))
    ranks = rng.sample(range(len(values)), len(values))
    labels = [(low <= rank <= high) != (rng.random() < 0.1) for rank in ranks]
    column = Column("day", "numeric", list(range(len(values))))
    case = Case([column], [(rank,) for rank in ranks], labels, noise=rng.randint(0, 2))
    cells = rng.choice([texts, values])
    space = satvs.learn({"day": [cells[rank] for rank in ranks], "hit": labels}, noise=case.noise)
    assert space.count() == len(case.members)
    assert set(map(case.decode_hypothesis, space)) == case.members
    if case.members:
        votes = space.classify({"day": cells})
        assert [vote.yes for vote in votes] == list(map(case.count_votes, case.instances))
        [member] = space.sample(1, rng.randrange(100))
        assert space.member(member.logic).hypothesis == member
        extension = case.compute_extension(case.decode_hypothesis(member))
        assert [member.accepts({"day": c}) for c in cells] == [
            x in extension for x in case.instances
        ]
