"""Measures the peak tensor memory of a real FSDP2 training step, without an accelerator."""
