"""A study's networks and features for other programs."""
