"""Zeshel (Logeswaran et al. 2019), and anything in its layout.

The source has these JSON Lines files at any depth:

- documents/WORLD.json, with `document_id`, `title` and `text`.
- mentions/train.json, val.json and test.json, with `mention_id`, `corpus`, `text`,
  `context_document_id`, `label_document_id`, `start_index`, `end_index` and optionally `category`.
  The indices count whitespace tokens, and include the end.
- Optionally tfidf_candidates/SPLIT.json, with `mention_id` and `tfidf_candidates`.
"""
