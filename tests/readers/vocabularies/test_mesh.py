import gzip

import pytest

from spacy_bertentity.errors import InputError

DESCRIPTORS = """<?xml version="1.0"?>
<!DOCTYPE DescriptorRecordSet SYSTEM "absent.dtd">
<DescriptorRecordSet LanguageCode = "eng">
<DescriptorRecord DescriptorClass = "1">
 <DescriptorUI>D1</DescriptorUI><DescriptorName><String>Knots</String></DescriptorName>
 <SeeRelatedList><SeeRelatedDescriptor><DescriptorReferredTo>
  <DescriptorUI>D2</DescriptorUI><DescriptorName><String>Ropes</String></DescriptorName>
 </DescriptorReferredTo></SeeRelatedDescriptor></SeeRelatedList>
 <ConceptList>
  <Concept PreferredConceptYN="N"><ScopeNote>A narrower kind.</ScopeNote>
   <TermList><Term><String>Bends &amp; Hitches</String></Term></TermList></Concept>
  <Concept PreferredConceptYN="Y"><ScopeNote>Fastenings.
   </ScopeNote><TermList><Term><String>Knot</String></Term></TermList></Concept>
 </ConceptList>
</DescriptorRecord>
</DescriptorRecordSet>"""


def test_a_descriptor_has_its_entry_terms_and_its_preferred_concepts_note(read):
    expected = {"D1": ("Knots", "Fastenings.", ["Bends & Hitches", "Knot"])}
    assert read("desc.xml", DESCRIPTORS) == expected
    assert read("desc.xml", DESCRIPTORS.encode("utf-16")) == expected
    assert read("desc.gz", gzip.compress(DESCRIPTORS.encode())) == expected


def test_supplementary_records_are_read_and_a_flawed_one_costs_a_warning(read):
    text = """<SupplementalRecordSet><SupplementalRecord>
        <SupplementalRecordUI>C1</SupplementalRecordUI><Note>a fibre</Note>
        <SupplementalRecordName><String>sisal</String></SupplementalRecordName>
        </SupplementalRecord><SupplementalRecord/></SupplementalRecordSet>"""
    with pytest.warns(UserWarning, match="line 4: a record without an id or a name"):
        assert read("supp.xml", text) == {"C1": ("sisal", "a fibre", [])}


def test_a_cut_file_is_refused(read):
    with pytest.raises(InputError, match="line 15: the XML is damaged or cut short"):
        read("desc.xml", DESCRIPTORS.rpartition("\n")[0])
