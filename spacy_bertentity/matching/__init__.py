"""Finding and linking the entities that a user added, by their names and with no labels."""
