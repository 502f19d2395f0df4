"""The classifiers of the DDeMON paper, and their rank aggregation."""
