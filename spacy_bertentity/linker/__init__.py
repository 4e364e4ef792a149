"""`bert_entity_linker`, which finds and links mentions in one pass of a transformer encoder.

It follows Broscheit (2019), "Investigating Entity Knowledge in BERT with Simple Neural End-To-End
Entity Linking": token vectors are classified against a table with one row an entity.
"""
