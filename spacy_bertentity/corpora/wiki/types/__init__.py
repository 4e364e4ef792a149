"""The coarse type of a page's subject, as one of spaCy's entity labels.

The labels are those of OntoNotes 5. Where no rule applies, the type is empty, and a mention gets
the label ENTITY. Lists, species and offices are meant to stay untyped.
"""
