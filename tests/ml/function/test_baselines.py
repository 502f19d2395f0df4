import numpy as np

from geneloom.ml.function.evaluation.baselines import LabelPropagation, NeighbourVoting, NormalisedLayer


def normalised(adjacency):
    degree = np.maximum(adjacency.sum(axis=1), 1e-12)
    return adjacency / np.sqrt(np.outer(degree, degree))


def test_neighbour_voting_matches_the_dense_share_on_a_directed_layer(planted, multiplied_out):
    evidence, labels, _ = planted()
    directed = multiplied_out(evidence.layers["noise"])
    network = normalised(directed + directed.T)
    expected = network @ labels.matrix / np.maximum(network @ labels.known, 1e-12)[:, None]
    scores = NeighbourVoting([NormalisedLayer(evidence.layers["noise"])]).score(
        labels, np.flatnonzero(~labels.known)
    )
    np.testing.assert_allclose(scores, expected[~labels.known], atol=1e-5)


def test_label_propagation_matches_a_direct_solve(planted, multiplied_out):
    evidence, labels, _ = planted()
    layer = evidence.layers["articles"]
    network = normalised(normalised(multiplied_out(layer)))
    frequencies = labels.matrix[labels.known].mean(axis=0)
    centred = (labels.matrix.toarray() - frequencies) * labels.known[:, None]
    expected = np.linalg.solve(2 * np.eye(len(network)) - network, centred) + frequencies
    scores = LabelPropagation([NormalisedLayer(layer)], len(network), 0).score(
        labels, np.arange(len(network))
    )
    np.testing.assert_allclose(scores, expected, atol=5e-3)
