"""Holds the model against published measurements. scripts/validate is the command."""
