from retinue.small_model.stubs import stub
from retinue.small_model.task import named_files, paths_named


def test_names_of_files_are_found_by_their_form():
    goal = "Pack src/a.py and données.csv into site.tar.gz, as os.getcwd() shows at https://example.com/x.html. 3.5."
    assert named_files(goal) == ["src/a.py", "données.csv", "site.tar.gz"]


def test_a_name_may_leave_out_folders_and_be_cut_off_at_a_space():
    paths = ["a/data.csv", "my data.csv", "old data.csv", "metadata.csv"]
    assert paths_named("Sort my data.csv.", "data.csv", paths) == ["a/data.csv", "my data.csv"]
    assert paths_named("Sort data.csv.", "data.csv", [*paths, "data.csv"]) == ["data.csv"]


def test_code_that_is_too_deep_to_parse_is_no_stub():
    assert stub("Explain:\n\nimport os\nx = " + "-" * 15_000 + "1") is None


def test_a_word_too_long_for_a_files_name_is_none():
    assert named_files(f"Write {'n' * 300}.py") == []
