"""The features of models that were saved without their names, in the order of their weights.

These are linker formats 1 to 3, and reranker formats 1 and 2. The lists never change.
"""

from torch import Tensor

_WORD = (
    *("starts_with_capital", "has_capital", "is_capitals", "is_lower", "has_digit"),
    *("is_punctuation", "ends_sentence", "ends_clause", "is_abbreviation"),
    *("follows_space", "starts_line"),
    *(
        f"{position}_alias_{strength}"
        for position in ("is", "starts", "continues", "ends")
        for strength in ("probability", "log_probability", "log_links")
    ),
)
TOKEN = tuple(f"{name}@{offset:+}" for offset in range(-2, 3) for name in _WORD)

QUERY = (
    *("is_one_word", "is_two_words", "is_lower", "is_upper"),
    *("is_linked", "log_links", "loose_log_links", "link_probability"),
    *("share_outside_vocabulary", "is_name", "ends_longer_name", "starts_longer_name"),
    *("ends_unknown_name", "starts_unknown_name", "abbreviates_unknown_name", "in_unknown_name"),
    "log_longer_names",
)

PAIR = (
    *("exact_is_linked", "exact_prior", "exact_log_prior", "exact_log_links", "exact_is_name"),
    *("loose_is_linked", "loose_prior", "loose_log_prior", "loose_log_links", "loose_is_name"),
    *("ends_longer_name", "starts_longer_name", "abbreviates_longer_name", "in_longer_name"),
    *("start_is_linked", "start_prior", "end_is_linked", "end_prior"),
)

_SIGNALS = (
    *("name", "spelling", "opening", "text", "context", "subject", "named_in_document"),
    *("name_vector", "summary_vector"),
)
FIRST_STAGE_TEXT = (
    *(name for signal in _SIGNALS for name in (signal, f"{signal}_of_best")),
    *("is_title", "is_this_page", "length", "citations"),
)
FIRST_STAGE_COUNTS = ("prior", "alias_links", "links")


def touched_moments(moments: Tensor) -> tuple[Tensor, Tensor]:
    """Return the rows with any non-zero optimiser moments, and those. Format 1 stored all."""
    rows = moments.any(2).any(0).nonzero()[:, 0]
    return rows, moments[:, rows]
