import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from arbiter.core.refusal import Refusal
from arbiter.text.files import read_text, replace_text

DECK = "id,name\nimp,{}\nox,Ox\n"
MARKED = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]
UNMARKED = ["cp1252", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.fixture
def read(tmp_path):
    def read(data, **options):
        (tmp_path / "file").write_bytes(data)
        return read_text(tmp_path / "file", 1000, **options)

    return read


@pytest.mark.parametrize("encoding", MARKED + UNMARKED)
@pytest.mark.parametrize("name", ["Café", "Drachenjäger", "“Big” Æther™…"])
def test_each_encoding_reads_the_same_with_a_notice_only_for_a_guess(read, caplog, encoding, name):
    assert read(DECK.format(name).encode(encoding)) == DECK.format(name)
    assert len(caplog.messages) == (encoding in UNMARKED)


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(categories="LNPS"), max_size=12).map(DECK.format))
@example("~.~/1+aA.-1==+11_=/-_~~/aA")
@example("a+AOkA6Q-b")
@example("~{<:Ky2;S{#,NpJ)l6HK!#~}")
@example("# coding: cp1252\né")
def test_utf_8_is_read_as_utf_8_however_odd_it_looks(read, text):
    assert read(text.encode()) == text


def test_the_notice_says_how_a_file_was_read_and_quotes_its_names(read, caplog):
    read(DECK.format("Дракон").encode("cp1251"))
    assert "file' is not UTF-8, so it was read as Windows-1251, which gives 'Дракон'. If" in caplog.text


def test_the_notice_quotes_nothing_of_a_secret_file_whose_comments_may_be_in_any_code_page(read, caplog):
    assert read("hunter2 # 鍵、です\n".encode("shift-jis"), secret=True).startswith("hunter2 #")
    assert "is not UTF-8" in caplog.text and "hunter2" not in caplog.text and "gives" not in caplog.text


def test_a_file_may_be_as_long_as_its_limit_and_no_longer(read):
    assert len(read(b"a" * 1000)) == 1000
    with pytest.raises(Refusal, match="over the limit of 1,000 bytes"):
        read(b"a" * 1001)


def test_a_full_disk_names_the_file_and_leaves_its_old_content(tmp_path):
    replace_text(tmp_path / "report.html", "old")
    (tmp_path / ".report.html.draft").symlink_to("/dev/full")
    with pytest.raises(OSError, match=r"^cannot write .*/report\.html: No space left on device$"):
        replace_text(tmp_path / "report.html", "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
