import numpy as np
import pandas as pd
import pytest

from geneloom.labels.families import join_families, mixed_groups
from geneloom.ml.sequence.homology_search import find_homologs


def pairs(hits):
    return {tuple(sorted(pair)) for pair in hits[["query", "subject"]].tolist()}


def test_it_finds_planted_families_and_nothing_else(evolver):
    founders = [evolver.protein(200) for _ in range(40)]
    copies = [evolver.copy(founder, 0.5) for founder in founders]
    assert pairs(find_homologs(founders + copies)) == {(i, 40 + i) for i in range(40)}
    across = find_homologs(founders, copies[::-1])
    assert across[["query", "subject"]].tolist() == [(i, 39 - i) for i in range(40)]


@pytest.mark.parametrize("longer", ["query", "subject"])
def test_identity_and_coverage_allow_for_a_gap(evolver, longer):
    first, second = evolver.protein(90), evolver.protein(90)
    proteins = ["G" + first + evolver.protein(20) + second, first + second + evolver.protein(180)]
    [hit] = find_homologs(*([protein] for protein in (proteins if longer == "query" else proteins[::-1])))
    assert (hit["length"], hit["identity"]) == (200, 0.9)
    assert sorted([hit["query_coverage"], hit["subject_coverage"]]) == [0.5, 200 / 201]


def test_a_shared_repeat_is_no_homology(evolver):
    proteins = [evolver.protein(80) + "QQQNQ" * 30 + evolver.protein(80) for _ in range(5)]
    assert len(find_homologs([*proteins, "Q" * 50, "M", "XXXX"])) == 0


def test_a_suggested_pair_is_aligned_though_it_shares_no_seed(evolver):
    protein = evolver.protein(300)
    # Each run of identical residues is shorter than any seed allows.
    distant = "".join(residue if place % 2 else "X" for place, residue in enumerate(protein))
    assert len(find_homologs([protein, "X" * 9], [distant])) == 0
    assert len(find_homologs([protein, "X" * 9], [distant], suggested=np.array([[0, 0], [1, 0]]))) == 1


def alignments(rows):
    return pd.DataFrame(rows, columns=["gene", "homolog", "identity", "length", "coverage", "bits"])


def test_shared_domains_do_not_chain_families_into_one():
    genes = pd.Index([f"g{number}" for number in range(300)])
    whole = [(f"g{i}", f"g{i + 1}", 0.8, 300, 0.95, 400) for i in range(300) if i % 10 != 9]
    domains = [(f"g{i}", f"g{i + 1}", 0.6, 90, 0.2, 100) for i in range(9, 299, 10)]
    groups = join_families(genes, np.arange(300), alignments(whole + domains))
    assert (groups.reshape(30, 10) == groups[::10, None]).all()
    assert np.bincount(groups).max() == 50


def test_given_groups_stay_whole_and_distant_hits_join_nothing():
    rows = [("b", "c", 0.7, 60, 0.9, 90), ("c", "d", 0.3, 400, 0.9, 200), ("d", "other", 0.9, 99, 1, 200)]
    assert join_families(pd.Index(list("abcd")), np.array([5, 5, 1, 2]), alignments(rows)).tolist() == [
        0,
        0,
        0,
        1,
    ]


def test_a_group_is_mixed_if_its_proteins_do_not_align():
    genes, groups = pd.Index(list("abcdefg")), np.array([0, 0, 1, 1, 2, 2, 2])
    rows = [(gene, homolog, 0.4, 99, 0.9, 80) for gene, homolog in ("aX", "bX", "cX", "dY", "ef")]
    sequenced = np.array([True] * 6 + [False])
    assert genes[mixed_groups(genes, groups, alignments(rows), sequenced)].tolist() == ["c", "d"]
