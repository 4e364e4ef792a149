"""Experiments that train several presets and set their scores side by side."""
