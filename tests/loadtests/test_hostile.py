async def test_it_plays_good_matches_beside_floods_and_reports_each(run_script):
    names = "sockets-pings", "CreateTable", "GetRecord", "WatchMatch"
    status, output = await run_script("hostile.py", "--small", "--seconds", 0.5, "--at-once", 4, *names)
    rows = {line.split()[0]: line for line in output.splitlines()}
    assert status == 0 and "Every target was met" in output, output
    assert "UNAUTHENTICATED" in rows["CreateTable"] and all(name in rows for name in names), output


async def test_it_exits_with_1_and_names_a_target_that_is_missed(run_script):
    status, output = await run_script(
        "hostile.py", "--small", "--seconds", 1, "--limit", "streams=1", "calls-1"
    )
    assert status == 1 and "Missed: others are served, beside calls-1." in output, output
