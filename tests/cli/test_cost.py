from retinue.cli.cost import cost_report
from retinue.results import Usage


def test_the_tables_share_their_columns():
    report = cost_report({"agent": {"root": Usage()}, "model": {"a-model-with-a-long-name": Usage()}}, Usage())
    assert len({len(line) for line in report.splitlines()[:-1] if line}) == 1


def test_what_is_only_held_in_reserve_is_named():
    held = Usage(cost_usd="0.25")
    assert "0.2500 USD is the most that unfinished calls" in cost_report({"agent": {"root": held}}, held)
