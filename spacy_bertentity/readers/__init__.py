"""Users' files: entities, vocabularies, annotations and texts."""
