"""The kinds of evidence that a prediction can mainly rest on, as predictions.tsv names them."""

FAMILY, TANDEM, NETWORK = BASES = ("family transfer", "tandem neighbour", "network evidence")
