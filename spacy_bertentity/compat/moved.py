"""Every name of an earlier release that is now elsewhere, with where it is.

A key is a module or a package, `module:name`, or `module:Class.attribute`. Before a colon stands
the module's present path. An attribute leads to another of the same object, or to an adapter.
"""

MOVED = {
    # Packages and modules
    "corpora.receipts": "corpora.job_results",
    "downstream": "papers.downstream",
    "editing": "pipeline.editing",
    "evaluation.ranks": "evaluation.retrieval",
    "kb.cells": "search.vector_index",
    "kb.index": "search.index",
    "kb.layers": "search.segments",
    "kb.postings": "search.bm25",
    "kb.quantised": "search.quantised",
    "kb.signals": "search.signals",
    "kb.term_sums": "search.term_sums",
    "kb.terms": "search.terms",
    "kb.vectors": "search.vectors",
    "linker.by_name": "search.names",
    "linker.evidence": "linker.features",
    "linker.layers": "linker.networks",
    "linker.passage": "search.passage",
    "linking": "pipeline.linking",
    "studies": "papers.studies",
    "training.assemble": "pipeline.assemble",
    "training.assess": "pipeline.assess",
    "training.devices": "pipeline.devices",
    "training.export": "pipeline.export",
    "training.pipelines": "pipeline.loading",
    "training.ranks": "training.distributed",
    "training.rehearsal": "linker.rehearsal",
    # Names in modules
    "linker.features:EvidenceCollector": "linker.features:FeatureExtractor",
    "linker.networks:Evidence": "linker.networks:Features",
    "reranker.learning:Lesson": "reranker.learning:ReaderExample",
    "search.segments:Layered": "search.segments:Segmented",
    "search.vector_index:Cells": "search.vector_index:VectorIndex",
    "storage:load_model": "encoding.weights:load_model",
}
