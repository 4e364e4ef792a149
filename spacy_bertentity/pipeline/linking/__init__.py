"""`bertentity link`: files of texts, linked in chunks that can be shared out and resumed."""
