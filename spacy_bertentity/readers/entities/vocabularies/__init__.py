"""Ontologies, thesauri and knowledge bases, in the formats that their publishers ship."""
