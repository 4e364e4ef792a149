import pytest

from spacy_bertentity.features import SPAN_FEATURES
from spacy_bertentity.model.scorer import named_features


def test_a_feature_cannot_take_anothers_name():
    name, feature = named_features(SPAN_FEATURES).popitem()
    with pytest.raises(ValueError, match=name):
        named_features(SPAN_FEATURES, {"mine": {name: feature}})
