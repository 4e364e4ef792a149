import io
from zipfile import ZipFile

import pytest

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.files import open_content
from spacy_bertentity.readers.lines import numbered_lines


def read(data, **options):
    return "".join(line for _, line in numbered_lines(io.BytesIO(data), "kb.csv", **options))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_is_the_same_however_excel_saved_it(encoding):
    text = "id,name\r\n" + "0,Oslo\r\n" * 20_000 + "1,Nestlé\r\n2,L’Oréal – 5 €\r\n"
    warnings = []
    assert read(text.encode(encoding), warn_of_legacy=warnings.append) == text
    assert ["line 20002" in x and "Nestlé" in x for x in warnings] == [True] * (
        encoding == "cp1252"
    )


@pytest.mark.parametrize(
    ("data", "line"),
    [
        ("1,Oslo\n2,Санкт-Петербург\n".encode("cp1251"), 2),
        ("1,Malmö\n".encode() + "2,Zürich\n".encode("cp1252"), 2),
        ("1,Malmö\n".encode("cp1252") + "2,Zürich\n".encode(), 2),
    ],
)
def test_another_encoding_or_a_mix_is_refused_with_its_line(data, line):
    with pytest.raises(InputError, match=f"line {line}: the text is not UTF-8"):
        read(data, warn_of_legacy=print)


def test_windows_1252_is_read_only_where_it_is_allowed():
    with pytest.raises(InputError, match="not UTF-8"):
        read("Malmö".encode("cp1252"))


def test_a_readme_in_an_archive_is_passed_over(tmp_path):
    with ZipFile(path := tmp_path / "NO.zip", "w") as archive:
        archive.writestr("readme.txt", "About the dump.")
        archive.writestr("NO.txt", "1\tOslo")
    with open_content(path) as content:
        assert content.read() == b"1\tOslo"
