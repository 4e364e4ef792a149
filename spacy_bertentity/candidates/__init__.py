"""From the words of a text to spans, and from spans to the entities that they may name.

- `forms`: each way of writing an entity (a form), as a stored table.
- `index`: look-ups and statistics of those forms.
- `spans`: the spans of a text that may be mentions, and the phrases to look up for each.
- `retrieval`: the forms that each phrase may stand for.
"""
