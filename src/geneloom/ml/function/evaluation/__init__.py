"""Folds, metrics, baselines and calibration."""
