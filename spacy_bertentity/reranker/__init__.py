"""`mpr_reranker`, which links a mention by reading its candidates' descriptions.

It follows Tang et al. (2021), "A Bidirectional Multi-paragraph Reading Model for Zero-shot Entity
Linking", and so can link entities that no training text mentions. A search pools candidates, a
first stage gives them probabilities, and a reader corrects those of the likeliest.
"""
