"""Expression inference from files: `study_stages` need a study, and `inference` only a model."""
