import shlex

from tests.offline.runs import arbiter, result_of, row_of, write_bot


def test_a_folders_bots_join_the_others_and_a_fault_in_a_subfolder_can_be_played_again(tmp_path):
    (tmp_path / "class/bo").mkdir(parents=True)
    (tmp_path / "class/.git").mkdir()
    write_bot(tmp_path / "class/.git/bot.py")
    write_bot(tmp_path / "class/random.py")
    write_bot(tmp_path / "class/bo/bot.py", "raise KeyError(open('beside').read())")
    (tmp_path / "class/bo/beside").write_text("its own file")
    result = result_of("class", "--bot", "random", "--matches", 2, "--workers", 1, cwd=tmp_path)
    kinds = {row["name"]: row["kind"] for row in result["standings"]}
    assert kinds == {"random": "house", "random#2": "python", "bo": "python"}
    assert row_of(result, "bo")["forfeits"] == 4
    again = arbiter(*shlex.split(result["faults"][0]["examples"][0]["reproduce"])[1:], cwd=tmp_path)
    assert "KeyError: 'its own file'" in again.stdout


def test_every_bot_that_cannot_load_is_named_at_once_and_only_a_missing_bot_stops_the_run(tmp_path):
    write_bot(tmp_path / "fine.py")
    write_bot(tmp_path / "needy.py", top="import no_such_module")
    run = arbiter("tournament", "--bot", ".", "--matches", 1, "--workers", 1, cwd=tmp_path)
    assert run.returncode == 0 and run.stderr.startswith("needy cannot load: ModuleNotFoundError")

    (tmp_path / "typo.py").write_text("class Bot")
    (tmp_path / "empty.py").touch()
    run = arbiter("tournament", ".", "--bot", "gone.py", cwd=tmp_path)
    named = [line.partition(" cannot load: ")[0] for line in run.stderr.removeprefix("Error: ").splitlines()]
    assert (run.returncode, run.stdout, named) == (1, "", ["gone.py", "empty", "needy", "typo"])


def test_a_folder_with_no_bot_is_refused(tmp_path):
    run = arbiter("tournament", tmp_path)
    assert run.returncode == 1 and "holds no .py file" in run.stderr
