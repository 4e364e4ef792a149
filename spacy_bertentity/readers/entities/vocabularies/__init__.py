"""Ontologies, thesauri and knowledge bases, in the formats that their publishers ship.

Obsolete terms, terms without a name and overlong synonyms are left out. Nothing is fetched, so
imports are not followed. Terms that a publisher has merged in from elsewhere are read like the
rest.
"""
