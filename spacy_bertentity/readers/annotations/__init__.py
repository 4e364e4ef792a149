"""The formats of annotated texts, one to a module."""
