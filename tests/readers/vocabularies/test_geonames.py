from io import BytesIO
from zipfile import ZipFile

import pytest

from spacy_bertentity.readers.entities import read_entries

TOWN = '7|Tromsø|Tromso|"Romsa,Tromsa|69.6|18.9|P|PPLA|NO||54||||38980||9|Europe/Oslo|2020-01-02\n'
LAKE = "8|Vatn|Vatn||-1|2|H|LK|NO||00||||0||9|Europe/Oslo|2020-01-02\n"
DUMP = (TOWN + LAKE).replace("|", "\t")
PLACES = {
    "7": ("Tromsø", "populated place in NO", ["Tromso", '"Romsa', "Tromsa"]),
    "8": ("Vatn", "lake in NO", []),
}


def test_a_dump_gives_names_types_and_populations(read, write):
    assert read("NO.txt", DUMP) == PLACES
    town, lake = (entry.entity for entry in read_entries(write("NO.txt", DUMP)))
    assert (town.type, town.count, town.url) == ("GPE", 38980, "https://www.geonames.org/7")
    assert (lake.type, lake.count, lake.meta["latitude"]) == ("LOC", 0, "-1")


def test_a_zipped_dump_is_read(read):
    with ZipFile(archive := BytesIO(), "w") as zipped:
        zipped.writestr("cities500.txt", DUMP)
    assert read("cities500.zip", archive.getvalue()) == PLACES


def test_tables_beside_the_dump_name_countries_and_regions(read, write):
    write("countryInfo.txt", "# A comment\nNO\tNOR\t578\tNO\tNorway\tOslo\n")
    write("admin1CodesASCII.txt", "NO.54\tTroms\tTroms\t1\n")
    descriptions = [place[1] for place in read("NO.txt", DUMP).values()]
    assert descriptions == ["populated place in Troms, Norway", "lake in Norway"]


def test_a_flawed_row_costs_a_warning(read):
    with pytest.warns(UserWarning, match="lines 1, 4: a row that lacks"):
        assert read("NO.txt", f"6\tCut\n{DUMP}9\tCut") == PLACES


def test_a_dump_that_was_given_a_header_is_a_plain_table(write):
    header = "\t".join(["key", "title", *(f"c{number}" for number in range(17))])
    path = write("NO.txt", f"{header}\n{LAKE}".replace("|", "\t"))
    assert read_entries(path, {"id": "key", "name": "title"})[0].entity.name == "Vatn"
