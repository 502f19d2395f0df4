"""From a study's files to a task: which samples are held out, and which genes are landmarks and targets."""

from __future__ import annotations

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from scipy import sparse

from geneloom.errors import InputError, StudyError, suggest
from geneloom.loaders.expression import stream_matrix
from geneloom.loaders.genelist import read_gene_list
from geneloom.loaders.identifiers.resolver import looks_like_locus
from geneloom.loaders.samples import read_sheets
from geneloom.loaders.table import MISSING
from geneloom.ml.device import resolve_device
from geneloom.ml.expression.architectures import Design
from geneloom.ml.expression.dataset import LandmarkTask, Scaled
from geneloom.ml.expression.fitting import Fitter
from geneloom.ml.expression.hyperparameters import GRAPH_MODELS, Hyperparameters
from geneloom.ml.expression.landmarks import choose_landmarks
from geneloom.ml.expression.reference import listed
from geneloom.ml.expression.splits import Split, split_samples
from geneloom.pipeline.expression.disk_matrix import DiskMatrix
from geneloom.pipeline.expression.section import file_of, section_of
from geneloom.pipeline.layers import adjacency
from geneloom.progress import say
from geneloom.sources.abundance import TRANSFORMS
from geneloom.sources.model_input import resolver_of
from geneloom.store import names
from geneloom.store.keys import key_of
from geneloom.store.workspace import Workspace


@contextmanager
def opened_data(workspace: Workspace) -> Iterator[Scaled]:
    """The study's matrix, split and measured. Its copy on disk has no name, so not even a kill leaves it."""
    section = section_of(workspace)
    path = file_of(workspace, section.matrix)
    hint = () if isinstance(section.landmarks, int) else _names(workspace, section.landmarks)
    with tempfile.TemporaryFile(dir=workspace.out) as file:
        on_disk = DiskMatrix(file, stream_matrix(path, genes=hint), section.scale, path)
        if on_disk.scale != "log":
            say(f"{path.name}: {TRANSFORMS[on_disk.scale]}")
        data = Scaled.of(on_disk, _loci(on_disk.genes), _split(workspace, on_disk.samples))
        copies = Counter(on_disk.genes)
        repeated = np.array([copies[gene] > 1 or gene in MISSING for gene in on_disk.genes])
        for reason, left_out in (("have missing values", ~data.complete), ("are listed twice", repeated)):
            if left_out.any():
                say(f"Left out, as they {reason} in {path.name}: {listed(np.unique(data.genes[left_out]))}")
        yield replace(data, complete=data.complete & ~repeated, scale=on_disk.scale)


def task_of(
    workspace: Workspace, data: Scaled, aliases: dict[str, list[str]]
) -> tuple[LandmarkTask, list[str]]:
    """The task, and the landmarks that are also asked for as targets, which are passed through."""
    section = section_of(workspace)
    if isinstance(section.landmarks, int):
        landmark = np.isin(
            np.arange(len(data.genes)), choose_landmarks(data, section.landmarks, workspace.config.seed)
        )
    else:
        landmark = _in_list(workspace, data, section.landmarks, aliases)
    wanted = _in_list(workspace, data, section.targets, aliases) if section.targets else data.complete
    task = LandmarkTask(data, data.in_id_order(landmark), data.in_id_order(wanted & ~landmark))
    if not task.targets.size:
        raise InputError(
            f"Every target in {section.matrix} is a landmark. Training needs other genes to infer."
        )
    if not data.deviation[task.landmarks].any():
        raise InputError(
            f"No landmark varies between the training samples of {section.matrix}. Check the file."
        )
    train, valid, test = map(len, data.split)
    say(
        f"{len(task.landmarks):,} landmarks, {len(task.targets):,} targets; "
        f"{train:,} samples to train, {valid:,} to validate and {test:,} to test"
    )
    return task, data.genes[data.in_id_order(wanted & landmark)].tolist()


def fitter_of(workspace: Workspace, task: LandmarkTask, key: str) -> Fitter:
    """A fitter that finds the unfinished work of an earlier run on the same data."""
    scratch = workspace.out / names.CHECKPOINT_FOLDER / key_of(key, workspace.versions)
    for stale in set(scratch.parent.glob("*")) - {scratch}:
        shutil.rmtree(stale, ignore_errors=True)
    for partial in scratch.glob(".*"):
        partial.unlink()
    return Fitter(task, resolve_device(workspace.device), scratch)


def design_of(workspace: Workspace, task: LandmarkTask, model: str) -> Design:
    """A model with the study's settings, and the graphs if it uses them."""
    section = section_of(workspace)
    settings = Hyperparameters.model_validate(
        section.model_dump(include=set(Hyperparameters.model_fields)) | {"model": model}
    )
    design = Design(settings, seed=workspace.config.seed)
    if model in GRAPH_MODELS:
        design = replace(design, graph=graph_of(workspace, section.graphs, task.data.genes[task.landmarks]))
        if settings.threshold != "search" and not design.edges.nnz:
            heaviest = design.changed(threshold=0.0).edges.max()
            raise StudyError(
                f"No edge is above the threshold {settings.threshold}; the heaviest is {heaviest:g}."
            )
    if model == "ncnn" and section.target_graphs:
        targets = task.data.genes[task.targets]
        design = replace(design, target_graph=graph_of(workspace, section.target_graphs, targets))
    return design


def graph_of(workspace: Workspace, layers: Sequence[str], genes: np.ndarray) -> sparse.csr_array:
    """The sum of some layers among some genes."""
    graph = adjacency(workspace, layers, genes.tolist())
    if not graph.nnz:
        raise StudyError(
            f"No edge of {', '.join(layers)} joins two of the genes {listed(genes, 3)}. "
            "Give the network and the matrix the same kind of gene ID."
        )
    return graph


def _loci(genes: list[str]) -> list[str]:
    """IDs without their version, as gene lists and graphs have them, unless two would become one."""
    loci = [looks_like_locus(gene) or gene for gene in genes]
    copies = Counter(loci)
    return [locus if copies[locus] == 1 else gene for locus, gene in zip(loci, genes, strict=True)]


def _names(workspace: Workspace, genes: str | list[str], known: Sequence[str] = ()) -> list[str]:
    return read_gene_list(file_of(workspace, genes), known) if isinstance(genes, str) else genes


def _in_list(
    workspace: Workspace, data: Scaled, genes: str | list[str], aliases: dict[str, list[str]]
) -> np.ndarray:
    usable, where = (
        data.genes[data.complete].tolist(),
        genes if isinstance(genes, str) else "a list in [expression]",
    )
    resolver = resolver_of(usable, aliases)
    found = {name: resolver.find(name) for name in _names(workspace, genes, usable)}
    absent = [name for name, gene in found.items() if gene is None]
    if len(absent) > len(found) / 2:
        raise InputError(
            f"{len(absent):,} of the {len(found):,} genes of {where} are not in the matrix, or have "
            f"missing values there: {listed(absent, 5)}. Use the matrix's kind of ID "
            f"({listed(data.genes, 2)}), and fill its gaps."
        )
    if absent:
        say(f"{len(absent):,} genes of {where} are not in the matrix: {listed(absent, 10)}")
    return np.isin(data.genes, [gene for gene in found.values() if gene])


def _split(workspace: Workspace, samples: list[str]) -> Split:
    section, seed = section_of(workspace), workspace.config.seed
    if section.samples is None:
        return split_samples(samples, seed=seed)
    path = file_of(workspace, section.samples)
    sheet = read_sheets([path], samples)
    if len(sheet) < len(samples):
        say(f"Left out, as {path.name} does not list them: {listed(sorted(set(samples) - set(sheet.index)))}")

    def column(name: str | None) -> list[str] | None:
        if name is None:
            return None
        if name not in sheet:
            hint = suggest(name, sheet.columns) or f" It has {', '.join(sheet.columns)}."
            raise InputError(f"{path} has no column {name!r}.{hint}")
        if (blank := sheet.index[sheet[name].isin(MISSING)]).size:
            raise InputError(
                f"{path}: {name} is empty for {listed(blank)}. Fill it in, or remove those rows."
            )
        return sheet[name].tolist()

    split = split_samples(
        sheet.index.tolist(), parts=column(section.split), donors=column(section.donor), seed=seed
    )
    row_of = {sample: row for row, sample in enumerate(samples)}
    rows = np.array([row_of[sample] for sample in sheet.index])
    return Split(*(rows[part] for part in split))
