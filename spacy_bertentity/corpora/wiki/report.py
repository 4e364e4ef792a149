"""What a conversion kept and dropped."""

from dataclasses import dataclass, field

from spacy_bertentity.corpora.wiki.graph import LinkGraph
from spacy_bertentity.corpora.wiki.parse import ParseCounts

_VOCABULARY_SIZES = (100, 1_000, 10_000, 100_000, 500_000, 700_000, 1_000_000)


@dataclass(frozen=True)
class Report:
    """A conversion's counts of pages and links, and the links that each vocabulary covers."""

    pages: dict[str, int]  # by split, or by why a page is in none
    skipped_pages: list[str]  # each with its cause
    kept_links: int
    dropped_links: dict[str, int]  # by reason
    coverage: list[tuple[int, float]]  # vocabulary size, and its share of the kept links
    unread_pages: dict[str, int] = field(default_factory=dict)  # by namespace or other cause

    @classmethod
    def of(cls, graph: LinkGraph, parsed: ParseCounts) -> "Report":
        """Build the report from the resolved link `graph` and the counts of the `parsed` pages."""
        links = graph.link_counts()
        kept = links.pop(None, 0)
        dropped = (links + parsed.dropped_links).most_common()
        largest = graph.vocabulary_size()
        sizes = [size for size in _VOCABULARY_SIZES if size < largest] + [largest]
        return cls(
            pages=graph.page_counts(),
            skipped_pages=parsed.skipped_pages,
            kept_links=kept,
            dropped_links={str(reason): count for reason, count in dropped},
            coverage=[(size, graph.links_to_top(size) / max(kept, 1)) for size in sizes],
            unread_pages=dict(parsed.unread_pages.most_common()),
        )

    @property
    def vocabulary_size(self) -> int:
        """The number of linkable entities."""
        return self.coverage[-1][0]
