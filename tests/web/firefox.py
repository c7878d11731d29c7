"""Debian's Firefox, driven over its Marionette port. Playwright drives only a Firefox of its own build."""

import asyncio
import json
from contextlib import asynccontextmanager

from tests.programs import require
from tests.servers import eventually
from tests.web.browsing import PATIENCE_MS

# Any free port; and no name is looked up, so that nothing but 127.0.0.1 is reached.
_PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "ui.prefersReducedMotion": 1,
}


@asynccontextmanager
async def firefox(profile):
    """Gives a function that sends a WebDriver command, and returns its value."""
    path = require("firefox-esr", "apt-get install firefox-esr")
    profile.mkdir()
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in _PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    process = await asyncio.create_subprocess_exec(
        path, "--headless", "--marionette", "--no-remote", "--profile", profile, env={"HOME": str(profile)}
    )

    async def receive():
        return json.loads(await reader.readexactly(int((await reader.readuntil(b":"))[:-1])))

    async def send(command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        writer.write(b"%d:%s" % (len(message), message))
        _, _, error, reply = await receive()
        assert not error, error
        return reply and reply.get("value")

    try:
        port = profile / "MarionetteActivePort"
        number = await eventually(lambda: port.exists() and port.read_text(), seconds=90)
        reader, writer = await asyncio.open_connection("127.0.0.1", int(number))
        await receive()
        await send("NewSession", timeouts={"implicit": PATIENCE_MS})
        yield send
        writer.close()
    finally:
        process.terminate()
        await process.wait()
