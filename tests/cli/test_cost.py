from retinue.cli.cost import cost_report
from retinue.results import Usage


def test_the_tables_share_their_columns():
    report = cost_report({"agent": {"root": Usage()}, "model": {"a-model-with-a-long-name": Usage()}})
    assert len({len(line) for line in report.splitlines()[:-1] if line}) == 1
