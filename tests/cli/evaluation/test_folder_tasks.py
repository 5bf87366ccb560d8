import pytest

from retinue.cli.evaluation.folder_tasks import read_folder
from retinue.errors import UsageError

GOAL = '[[goals]]\ntext = "Go"\n'


@pytest.mark.parametrize(
    ("toml", "problem"),
    [
        ("", "`goals` is missing"),
        ("goals = [", "not valid TOML"),
        (f'id = "b"\n{GOAL}', "`id` is not a known key"),
        (f'{GOAL}reply = "Yes"', "`goals.1.reply` is not a known key"),
        (f'{GOAL}replies = [" "]', "`goals.1.replies.1` is empty"),
        (f"{GOAL}kill_after = 0", "`goals.1.kill_after` is wrong"),
        (f'{GOAL}thread = "same"', "no goal comes before it"),
        (f'{GOAL}before = "gone.py"', "gone.py is missing"),
    ],
)
def test_a_broken_task_is_named_with_its_problem(tmp_path, toml, problem):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/task.toml").write_text(toml)
    (tmp_path / "a/check.py").touch()
    with pytest.raises(UsageError, match=f"a/task.toml: .*{problem}"):
        read_folder(tmp_path)
