"""The matcher's evidence: named features, each computed for a whole batch at once.

To add a feature, add one entry to one of these tables. Its function takes the class that stands in
the same file, and returns an array with a value for each row of that:

    names.py       NAME_FEATURES     NameMatches       a phrase and a name that was found for it
    similarity.py  SIMILAR_FEATURES  Alignment         a phrase and a name that differ
    context.py     CONTEXT_FEATURES  Context           a span and a candidate, in their text
    spans.py       SPAN_FEATURES     SpanFacts         a span that may be a mention
    rivals.py      RIVAL_FEATURES    OverlappingSpans  such a span among the others

`reading.py` has the reranker's features of a mention's sentence.

The first three choose the entity, and the last two decide whether a span is a mention. This entry
in any group of `SPAN_FEATURES` counts against a span that follows a comma:

    "after_comma": Feature("it follows a comma", -1.0, -0.5, lambda x: x.first.after_comma),

`x.first`, `x.before` and `x.after` are words, with the columns at the top of
`text/words.py`. `explain` shows only the four weightiest features, so a weak one may not appear.

The key must be unique among all tables, as weights are stored under it. The text is what `explain`
shows. The numbers are its prior weights in log odds, for proper names and for terms. They hold
until `python -m benchmarks.weights DATA --write` fits it into `model/weights.json`.
"""

from spacy_bertentity.features.context import CONTEXT_FEATURES
from spacy_bertentity.features.names import ENCODER_FEATURES, NAME_FEATURES
from spacy_bertentity.features.rivals import RIVAL_FEATURES
from spacy_bertentity.features.similarity import SIMILAR_FEATURES
from spacy_bertentity.features.spans import SPAN_FEATURES

# Which entity a span names, and whether it is a mention at all.
LINK_TABLES = (NAME_FEATURES, SIMILAR_FEATURES, ENCODER_FEATURES, CONTEXT_FEATURES)
MENTION_TABLES = (SPAN_FEATURES, RIVAL_FEATURES)
