import json
from dataclasses import replace
from itertools import cycle

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from arbiter.cards import catalog_csv, read_catalog, read_deck, read_line_up
from arbiter.core.refusal import Refusal
from arbiter.games.clash import Catalog, Deck, DeckCard, Traits
from arbiter.games.clash.decks.cards import dump_card
from arbiter.games.clash.decks.catalog import built_in_catalog
from tests.games.clash.battles import card

CLEAN = """\
id,name,affinity,tier,stage,hp,raw_atk,raw_spd,armor,mov,range,dodge
imp,Café Imp,fire,1,2,30,1500,60,8,40,1,5
ox,,none,0,1,90,700,0,20,10,0,0
"""
IMP = card("imp fire tier=1 stage=2 hp=30 raw_atk=1500 raw_spd=60 armor=8 mov=40 range=1 dodge=5")
CATALOG = Catalog([replace(IMP, name="Café Imp"), card("ox hp=90 atk=7 armor=20 range=0")])
HEADER, *ROWS = CLEAN.splitlines()
JSON = json.dumps([dump_card(each) for each in CATALOG])


@pytest.fixture
def saved(tmp_path):
    def save(content, name="cards.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def fault_of(read, path, *more):
    with pytest.raises(Refusal) as refused:
        read(path, *more)
    return refused.value.message.removeprefix(f"{path.parent}/")


SAME = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "ctrl-z": CLEAN + "\x1a",
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";").replace("1500", "1500,0"),
    "letter case": CLEAN.upper().replace("CAFÉ IMP", "Café Imp").replace("RAW_ATK", "Raw Atk"),
    "padding": CLEAN.replace(",", " ,\u00a0 "),
    "padded quotes": CLEAN.replace("Café Imp", ' "Café Imp" '),
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "title": '"My" cards; by id, mostly\nID\n\n' + CLEAN,
    "comment and second header": f"{HEADER}\n{ROWS[0]}\n# the tanks\n{HEADER}\n{ROWS[1]}",
    "extra columns": f',{HEADER},notes,\n1,{ROWS[0]},"two\nlines, even",\n2,{ROWS[1]}',
    "decimal point": CLEAN.replace("1500", "1500.0"),
    "thousands": CLEAN.replace("1500", '"1,500"'),
    "thousands and decimals": CLEAN.replace(",", ";").replace("1500", "1.500,00"),
    "exponent": CLEAN.replace("1500", "1.5E+03"),
    "percent": CLEAN.replace(",5\n", ",5%\n"),
    "formula quotes": CLEAN.replace("imp,", '="imp",'),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_table_as_people_save_it_reads_as_the_clean_one(saved, content):
    assert read_catalog(saved(content)) == CATALOG


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", ["Дракон", "Огненный пёс", "Лесной дух"]),
        ("shift-jis", ["ドラゴン", "火の犬", "森の精霊"]),
        ("cp1250", ["Smok Żmij", "Książę", "Łowca"]),
        ("cp1252", ["Crêpe Imp", "Drachenjäger", "Señor Búho"]),
    ],
)
def test_a_catalog_in_a_code_page_gives_its_names(saved, encoding, names):
    catalog = Catalog(replace(card, name=name) for card, name in zip(built_in_catalog(), cycle(names)))
    assert read_catalog(saved(catalog_csv(catalog).lstrip("\ufeff").encode(encoding))) == catalog


@pytest.mark.parametrize(
    "content",
    [
        JSON,
        JSON.encode("utf-16"),
        JSON.replace("1500", "1500.0").replace('"hp": 30', '"HP": " 30", "notes": [1]'),
        '{"cards": ' + JSON.replace("raw_atk", "rawAtk").replace("fire", "AFFINITY_FIRE") + "}",
    ],
)
def test_json_reads_the_same_whatever_the_files_name(saved, content):
    assert read_catalog(saved(content, "cards.json")) == read_catalog(saved(content, "cards")) == CATALOG


WRONG = [
    (
        CLEAN.replace("1500", "15.5"),
        ", row 2, column raw_atk: must be a whole number from 0 to 100000, not '15.5'",
    ),
    (CLEAN.replace("1500", "1.500"), ", row 2, column raw_atk: '1.500' is ambiguous"),
    (CLEAN.replace(",", ";").replace("1500", "1,000"), ", row 2, column raw_atk: '1,000' is ambiguous"),
    (CLEAN.replace("1500", "1,500"), ", row 2, column 13: the header has only 12 columns"),
    ("Title\n\n" + CLEAN.replace(",90,", ",,"), ", row 5, column hp: it is missing or empty"),
    (CLEAN.replace("fire", "ice"), ", row 2, column affinity: must be one of"),
    (CLEAN.replace("ox,", "IMP,"), ", row 3, column id: 'imp' is also the id of row 2"),
    (CLEAN.replace("Café", "\x1b[31m"), ", row 2, column name: must hold no line break or control"),
    (CLEAN.replace("dodge", "HP"), ", row 1, column 12: column 6 is also hp"),
    (
        f'{HEADER},notes\n{ROWS[0]},"open\n{ROWS[1]}\n',
        ", row 2: unexpected end of data; is a quote left open?",
    ),
    (CLEAN.replace("ox", "o\0x"), ", line 3: it holds a NUL character"),
    (CLEAN.replace("id,", "key,"), ": none of its first 50 rows is a header with an id column"),
    (HEADER, ": it holds no cards"),
    ("\n", ": it is empty"),
    (b"PK\x03\x04\x14", ": it is a workbook or an archive"),
    (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), ": it is not text"),
    (" " * (2**21 + 1), ": it is over the limit of 2,097,152 bytes"),
    (HEADER + "".join(f"\n{n}{ROWS[1]}" for n in range(501)), ", row 502: a catalog has at most 500 cards"),
]


@pytest.mark.parametrize(("content", "fault"), WRONG, ids=[fault for _, fault in WRONG])
def test_a_wrong_or_ambiguous_table_is_refused_with_its_place(saved, content, fault):
    assert fault_of(read_catalog, saved(content)).startswith(f"cards.csv{fault}")


WRONG_JSON = [
    (JSON.replace("1500", "1.125"), ", card 1, field raw_atk: must be a whole number"),
    (JSON.replace("1500", "true"), ", card 1, field raw_atk: must be a whole number"),
    (JSON.replace('"hp": 90', '"hp": 90, "hp": 9'), ", card 2, field hp: it is given twice"),
    ('["a",\n]', "not JSON"),
    ('{"imp": {}}', ": it must hold a list of cards"),
    ("[3]", ", card 1: a card is an object or an id, not 3"),
    ("[" * 100_000, ": it holds a number that is too long, or is nested too deeply"),
]


@pytest.mark.parametrize(("content", "fault"), WRONG_JSON, ids=[fault for _, fault in WRONG_JSON])
def test_wrong_json_is_refused_with_its_place(saved, content, fault):
    assert fault in fault_of(read_catalog, saved(content, "cards.json"))


def test_a_missing_file_is_named(tmp_path):
    assert fault_of(read_catalog, tmp_path / "gone.csv") == "gone.csv: No such file or directory"


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([CLEAN, JSON]), st.integers(0, 400), st.integers(0, 9), st.binary(max_size=6))
def test_a_damaged_file_is_read_or_refused_by_name(saved, text, start, cut, junk):
    path = saved(text.encode()[:start] + junk + text.encode()[start + cut :], "cards")
    try:
        assert len(read_catalog(path)) in (1, 2)
    except Refusal as refusal:
        assert refusal.message.startswith(str(path))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("deck.csv", "ID,Lvl,Trait HP,trait_dodge\nox,,,\nimp,7,2,1"),
        ("deck.csv", "lane;id;tier;level;trait_hp;trait_dodge\n0;ox;0\n1;imp;1;7;2;1"),
        ("deck.json", '["ox", {"id": "imp", "level": 7, "traits": {"hp": 2, "dodge": 1}}]'),
        (
            "deck.json",
            '{"cards": [{"cardId": "ox"}, {"cardId": "imp", "level": 7, "trait_hp": 2, "traitDodge": 1}]}',
        ),
    ],
)
def test_a_deck_names_catalog_cards_with_optional_levels_and_traits(saved, name, content):
    path, traits = saved(content, name), Traits(hp=2, dodge=1)
    assert read_deck(path, CATALOG) == Deck(["ox", DeckCard("imp", 7, traits)])
    assert [(each.card, each.level, each.traits) for each in read_line_up(path, CATALOG)] == [
        (CATALOG["ox"], 0, Traits()),
        (CATALOG["imp"], 7, traits),
    ]


def test_a_line_up_may_redefine_a_catalog_card_but_a_matchs_deck_may_not(saved):
    path = saved(CLEAN.replace(",30,", ",31,"))
    assert read_line_up(path, CATALOG)[0].hp == 31
    assert fault_of(read_deck, path, CATALOG).startswith(
        "cards.csv, row 2, column hp: the catalog's imp has 30"
    )


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("id\nimp\nelf", "row 3, column id: 'elf' is not in the catalog"),
        (
            "id,hp\nimp,99",
            "row 2, column hp: the catalog's imp has 30, and a card of your own needs affinity",
        ),
        ("id,hp\nelf,99", "row 2, column affinity: it is missing"),
        ("id,level\nimp,101", "row 2, column level: must be a whole number from 0 to 100"),
        ("id,trait_hp\nimp,6", "row 2, column trait_hp: must be a whole number from 0 to 5"),
        ("id,trait_attack\nimp,1", "row 1, column 2: 'trait_attack' is not one of trait_hp"),
        ("id,lane\nimp,1\nox,0", "row 3, column lane: cards stand in the file's order"),
        ("id" + "\nimp" * 6, "row 7: a line-up has at most 5 cards"),
        ("id,level\n,points" + "\nimp,1" * 5, "row 2, column id: it is missing"),
        ("id,level\ntext,0-100" + "\nimp,1" * 5, "row 2, column id: 'text' is not in the catalog"),
        ("```csv\nid" + "\nimp" * 5 + "\n```", "row 8, column id: must be"),
    ],
)
def test_a_wrong_line_up_is_refused_with_its_place(saved, content, fault):
    assert fault_of(read_line_up, saved(content), CATALOG).startswith(f"cards.csv, {fault}")
