"""Whole pipelines: loading, editing, assembling, saving and scoring them, and linking files."""
