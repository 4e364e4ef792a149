"""The papers' studies and downstream tasks. Only the command line imports them."""
