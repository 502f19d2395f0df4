"""Expression inference from files: the stages in `runs` need a study, and `predict` only a model."""
