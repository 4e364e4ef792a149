"""Finding and linking the entities that a user added, by their names and with no labels.

`matcher` is the entry point. `ranking` scores a batch's spans and candidates, `answers` picks the
mentions, and `linking` puts them on docs' tokens.
"""
