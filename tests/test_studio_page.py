from tests.test_docs import blocks, shell


def test_the_studios_page_runs_from_a_spreadsheet_to_a_season_an_event_and_a_boss(start_process, tmp_path):
    [commands], [script], [program] = (blocks("docs/studio.md", kind) for kind in ("console", "sh", "python"))
    *preparing, serving = [line.removeprefix("$ ") for line in commands.splitlines()]
    shell("\n".join(preparing), tmp_path)
    flags = [tmp_path / word if (tmp_path / word).is_file() else word for word in serving.split()[2:]]
    (tmp_path / "studio.py").write_text(program)
    address = start_process(*flags).address
    printed = shell(f"export ARBITER_ADDRESS={address}\n{script}\npython studio.py", tmp_path)
    assert "ranked: clash, 2 seats, 60 s a decision, owned cards only, rated in spring" in printed
    assert [printed.count(f" in {where}\n") for where in ("ranked", "weekend", "the campaign")] == [2, 1, 1]
    assert {line.split()[1] for line in printed.splitlines()[-2:]} == {"Ann", "Bo"}
