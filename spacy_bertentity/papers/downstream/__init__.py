"""Section 5 of Broscheit (2019): whether a linker's encoder helps with other tasks."""
