"""Why a gene scores as it does: paths through the graph, and their sentences."""
