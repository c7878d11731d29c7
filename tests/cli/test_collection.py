import asyncio

from tests.client.commands import run
from tests.rpc.services.test_rating import KEYED, sign_up
from tests.runtime.matches.test_owned_cards import OWNED
from tests.servers import OPERATOR_KEY


async def test_a_spreadsheet_becomes_a_collection_that_its_player_checks_a_deck_against(
    start_server, tmp_path
):
    server = await start_server(**KEYED)
    [ann] = await sign_up(server, "ann")
    sheet, own, deck = (tmp_path / name for name in ("sheet.csv", "own.csv", "deck.csv"))

    async def collection(key, *words):
        return await asyncio.to_thread(run, "collection", *words, "--address", server.address, "--key", key)

    sheet.write_text(
        "Card ID;Level;Trait HP;Note\r\n-odd;;;\r\n" + "".join(f"{id};3;1;x\r\n" for id in OWNED), "utf-16"
    )
    assert "Cards in it: 6" in (await collection(OPERATOR_KEY, "set", ann.player.id, sheet)).output
    sheet.write_text("id\nimp\nIMP\n")
    assert "row 3, column id" in (await collection(OPERATOR_KEY, "set", ann.player.id, sheet)).stderr

    own.write_text((await collection(ann.key, "show")).stdout)
    assert own.read_text().splitlines()[1:3] == ["'-odd,0,0,0,0,0,0,0", f"{OWNED[0]},3,1,0,0,0,0,0"]
    for level, status in (3, 0), (4, 1):
        deck.write_text("id,level\n" + "".join(f"{id},{level}\n" for id in OWNED))
        checked = run("deck", "check", deck, "--collection", own)
        assert (checked.exit_code, f"'{OWNED[4]}' is owned only up to level 3" in checked.output) == (
            status,
            status,
        )

    await collection(OPERATOR_KEY, "clear", ann.player.id)
    assert not (await server.GetCollection(ann.key)).cards
