"""Runs the command line as `python -m spacy_bertentity`."""

from spacy_bertentity.cli import main

if __name__ == "__main__":
    main()
