"""A bz2 shard that is cut at its blocks gives what it gives when it is read whole."""

import bz2
from itertools import pairwise
from random import Random

import pytest

from spacy_bertentity.corpora.wiki import blocks, unpack
from spacy_bertentity.corpora.wiki.convert import convert_wiki
from spacy_bertentity.corpora.wiki.dump import read_pages, read_site
from spacy_bertentity.corpora.wiki.records import read_records, read_section_records
from spacy_bertentity.corpora.workers import n_done
from spacy_bertentity.errors import InputError
from tests.interruptions import contents, is_stopped

PAGE = "<page><title>{}</title><ns>{}</ns><revision><text>{}</text></revision></page>\n"


def wiki(random, lengths, extra=""):
    """Random words, so that each 100 kB block takes some 40 kB."""
    pages = [
        PAGE.format(
            f"Port {n}",
            random.choice([0, 0, 0, 1]),
            f"Bø [[Port {n // 3}]] {random.randbytes(length // 2).hex(' ', 20)}{extra}",
        )
        for n, length in enumerate(lengths)
    ]
    return f"<mediawiki>{''.join(pages)}</mediawiki>"


def write(folder, content):
    (folder / "wiki.xml.bz2").write_bytes(content)
    return folder / "wiki.xml.bz2"


def pages_of(records):
    return [record for record in records if "page/title" in record.fields]


def unpacked(path, folder):
    found = unpack.unpack({path: read_site(path)}, folder, workers=1)
    return [page for batch in found.batches for page, _ in batch.pages()]


@pytest.fixture(autouse=True)
def small_sections(monkeypatch):
    monkeypatch.setattr(blocks, "MIN_SECTION_BYTES", 50_000)


@pytest.fixture(scope="module")
def compressed():
    return bz2.compress(wiki(Random(0), [4000] * 110).encode(), 1)


@pytest.mark.parametrize("seed", range(12))
def test_sections_hold_each_page_once_and_in_order(tmp_path, monkeypatch, seed):
    random = Random(seed)
    if seed % 3:  # streams so short that their ends often fall inside a tag
        xml = wiki(random, random.choices([0, 10, 900], k=40)).encode()
        cuts = [0, *sorted(random.choices(range(len(xml)), k=150)), len(xml)]
        content = b"".join(bz2.compress(xml[a:b]) for a, b in pairwise(cuts))
    else:
        lengths = [250_000, *random.choices([0, 300, 9000], k=80)]
        content = bz2.compress(wiki(random, random.sample(lengths, len(lengths))).encode(), 1)
    monkeypatch.setattr(blocks, "MIN_SECTION_BYTES", len(content) // random.randint(3, 20))
    monkeypatch.setattr(blocks, "_SEARCH_BYTES", random.randint(50, 500))
    path = write(tmp_path, content)
    sections = [pages_of(read_section_records(section)) for section in blocks.sections_of(path)]
    assert sum(map(bool, sections)) > 1
    assert [page for pages in sections for page in pages] == pages_of(read_records(path))


def test_the_corpus_is_the_same_after_a_kill_inside_a_shard(tmp_path, monkeypatch, compressed):
    monkeypatch.setattr(unpack, "BATCH_CHARACTERS", 60_000)
    path, corpus = write(tmp_path, compressed), tmp_path / "corpus"
    with monkeypatch.context() as patch:
        patch.setattr(unpack, "sections_of", lambda path: [])
        convert_wiki([path], tmp_path / "whole")
    raw = corpus / ".draft/parsed/raw"
    assert is_stopped(lambda: convert_wiki([path], corpus) and 0, raw, moment=25)
    sections, n_kept, read = blocks.sections_of(path), n_done(raw), []
    assert 0 < n_kept < len(sections)

    def reading(section):
        read.append(section)
        yield from read_section_records(section)

    monkeypatch.setattr(unpack, "read_section_records", reading)
    convert_wiki([path], corpus)
    assert read == sections[n_kept:]
    assert contents(corpus) == contents(tmp_path / "whole")


def test_one_shard_is_shared_among_the_workers(tmp_path, monkeypatch, compressed):
    path, calls = write(tmp_path, compressed), []

    def run_jobs(work, jobs, workers, ray):
        calls.append((len(jobs), workers))
        return map(work, jobs)

    monkeypatch.setattr(unpack, "run_jobs", run_jobs)
    unpack.unpack({path: read_site(path)}, tmp_path / "raw", workers=4)
    assert calls == [(5, 4)]


def test_a_shard_that_was_read_whole_is_not_read_again(tmp_path, monkeypatch, compressed):
    path = write(tmp_path, compressed)
    with monkeypatch.context() as patch:
        patch.setattr(unpack, "sections_of", lambda path: [])
        pages = unpacked(path, tmp_path / "raw")
    monkeypatch.delattr(unpack, "read_section_records")
    assert unpacked(path, tmp_path / "raw") == pages


@pytest.mark.parametrize(
    ("declared", "extra"),
    [("utf-8", "<![CDATA[<page></page><page>]]><!-- <page> -->"), ("latin-1", "")],
)
def test_xml_that_cannot_be_cut_is_read_whole(tmp_path, declared, extra):
    xml = f'<?xml version="1.0" encoding="{declared}"?>{wiki(Random(0), [4000] * 80, extra)}'
    path = write(tmp_path, bz2.compress(xml.encode(), 1))
    assert unpacked(path, tmp_path / "raw") == list(read_pages(path))


@pytest.mark.parametrize("n_bytes", [1, 5, 10, 11, 60_000])
def test_a_truncated_shard_is_refused(tmp_path, compressed, n_bytes):
    with pytest.raises(InputError, match=r"wiki\.xml\.bz2 is truncated"):
        unpacked(write(tmp_path, compressed[:-n_bytes]), tmp_path / "raw")


@pytest.mark.parametrize("offset", [2, 8, 5000], ids=["mark", "checksum", "data"])
def test_a_damaged_block_is_refused(tmp_path, compressed, offset):
    damaged = bytearray(compressed)
    third_block, _ = list(blocks._marks(compressed, 0))[2]
    damaged[third_block // 8 + offset] ^= 16
    with pytest.raises(InputError, match=r"wiki\.xml\.bz2.*(corrupt|not a valid XML)"):
        unpacked(write(tmp_path, damaged), tmp_path / "raw")
