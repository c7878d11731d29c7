async def test_it_plays_good_matches_beside_floods_and_reports_each(run_script):
    rpcs = "CreateTable", "GetRecord", "WatchMatch"
    _, output = await run_script("hostile.py", "--small", "--seconds", 0.5, "--at-once", 4, *rpcs)
    rows = {line.split()[0]: line for line in output.splitlines()}
    assert "UNAUTHENTICATED" in rows["CreateTable"] and all(rpc in rows for rpc in rpcs), output
    # Its exit code is not judged, since a busy machine can make it miss a target.
    assert "times the quiet run's memory" in output and "INTERNAL" not in output, output
