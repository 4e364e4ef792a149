"""Training: running a config, fitting a catalogue, fine-tuning and pre-training."""
