import pytest
import spacy

from spacy_bertentity.errors import InputError
from tests.helpers import LINKER
from tests.reranker.helpers import RERANKER


@pytest.fixture(scope="session")
def pretrained():
    """Pipelines with real encoders, whose entities a test replaces. They are downloaded."""
    pipelines = {}

    def get(encoder="sentence-transformers/all-MiniLM-L6-v2"):
        if encoder not in pipelines:
            nlp = spacy.blank("en")
            nlp.add_pipe(LINKER, config={"model": {"encoder": {"name": encoder}}})
            nlp.add_pipe(RERANKER, config={"model": {"search_encoder": encoder}})
            try:
                for _, pipe in nlp.pipeline:
                    pipe.load_encoders()
            except InputError as error:
                pytest.skip(str(error))
            pipelines[encoder] = nlp
        return pipelines[encoder]

    return get
