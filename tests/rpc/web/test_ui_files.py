import gzip

from tests.rpc.web.callers import ANY_PORT, fetch


async def test_the_client_is_served_under_a_strict_policy_and_may_be_cached(start_server):
    server = await start_server(web=ANY_PORT, ui=True)
    page = await fetch(server, "/")
    assert page.headers["content-type"] == "text/html; charset=utf-8"
    policy = page.headers["content-security-policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    script = await fetch(server, "/app.js")
    assert (
        gzip.decompress((await fetch(server, "/app.js", None, {"accept-encoding": "gzip"})).body)
        == script.body
    )
    assert (await fetch(server, "/app.js", None, {"if-none-match": script.headers["etag"]})).status == 304
    for path in "/../web_ui.py", "/%2e%2e/web_ui.py", "/app.js/":
        assert (await fetch(server, path)).reason == "UNKNOWN_PATH"


async def test_without_the_flag_the_front_page_says_what_is_missing(start_server):
    reply = await fetch(await start_server(web=ANY_PORT), "/")
    assert reply.status == 404
    assert "--ui" in reply.json["message"]
