import re
import shlex
from pathlib import Path

from tests.offline.runs import arbiter, result_of

PAGE = (Path(__file__).parents[3] / "docs/tournaments.md").read_text()


def block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_pages_first_example_prints_its_verdict(tmp_path):
    (tmp_path / "my_bot.py").write_text(block("python"))
    command, *_, verdict = block("console").splitlines()
    assert arbiter(*shlex.split(command)[2:], cwd=tmp_path).stdout.splitlines()[-1] == verdict


def test_the_pages_file_runs_and_every_key_of_the_result_is_on_the_page(tmp_path):
    (tmp_path / "my_bot.py").write_text(block("python"))
    (tmp_path / "cup.toml").write_text(block("toml"))
    result = result_of("cup.toml", "--matches", 2, "--decision-time", 30, "--workers", 1, cwd=tmp_path)
    assert result["faults"] == []
    keys = {*result, *result["standings"][0], *result["comparison"], *result["rounds"][0][0]}
    assert {key for key in keys if f"`{key}`" not in PAGE} == set()
