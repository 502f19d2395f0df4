"""Functions for a new organism, which has proteins and no annotations, from reference species."""
