"""The name of every file in an output folder."""

from pathlib import Path

from geneloom import files

MARK = ".geneloom"
LOCK = ".geneloom.lock"
RECORD = files.RECORD
SIMULATED = "simulated"

# The load stage.
SOURCES = "sources.json"
UNMATCHED = "unmatched.tsv"

# The layers stage.
LAYERS = "layers.json"
LAYER_FOLDER = "layers"

# The embed and grid stages.
EMBEDDING_FOLDER = "embeddings"
EMBEDDED_GENES = "genes.tsv"
EMBEDDED_LAYERS = "embedded.json"
"""These two are in EMBEDDING_FOLDER: the gene of each row, and the cache key of each finished layer."""
SVM_GRID = "svm_grid.tsv"

# The evaluate stage.
SCORES = "scores.parquet"
EXTENSION_SCORES = "extension_scores.parquet"
CONTRIBUTIONS = "contributions.npz"
METRICS = "metrics.tsv"
CANDIDATES = "candidates.parquet"
EVALUATION = "evaluation.json"

# The predict stage.
PREDICTIONS = "predictions.tsv"
EXTENSIONS = "extensions.tsv"
DOUBTS = "doubts.tsv"
PREDICTION_COUNTS = "predictions.json"

# The report stage.
EVIDENCE = "evidence.parquet"
REPORT = "report.html"

RUN_FOLDER = "runs"
RUN_FILES = (
    SCORES,
    EXTENSION_SCORES,
    CONTRIBUTIONS,
    METRICS,
    CANDIDATES,
    EVALUATION,
    PREDICTIONS,
    EXTENSIONS,
    DOUBTS,
    PREDICTION_COUNTS,
    EVIDENCE,
    REPORT,
)
"""The files that belong to one choice of model and terms, in the order that they are made."""

# Expression inference, which also writes METRICS and REPORT.
EXPRESSION_FOLDER = "expression"
COMPARISON_FOLDER = "comparison"
MODEL_FOLDER = "model"
CHECKPOINT_FOLDER = "checkpoints"
EXPRESSION_SUMMARY = "expression.json"
GENE_ERRORS = "gene_errors.tsv"
LANDMARKS = "landmarks.tsv"
LANDMARK_SUMMARY = "landmarks.json"


def table_file(out: Path, table: str) -> Path:
    """Where a table of the layers stage is kept, such as "genes"."""
    return out / f"{table}.parquet"


def layer_file(out: Path, layer: str) -> Path:
    """Where a layer's factors are kept."""
    return out / LAYER_FOLDER / f"{layer}.npz"


def reference_layer_file(out: Path, layer: str) -> Path:
    """For a new organism, where a borrowed layer is kept as it links its own species' genes."""
    return out / LAYER_FOLDER / "references" / f"{layer}.npz"


def courses_file(out: Path, layer: str) -> Path:
    """Where the time courses of a complete DTW layer are kept; its edges would not fit in a database."""
    return out / "courses" / f"{layer}.npz"


def profiles_file(out: Path, source: str) -> Path:
    """Where an expression source's values are kept, as they were compared."""
    return out / "profiles" / f"{source}.npz"


def embedding_file(out: Path, layer: str) -> Path:
    """Where a layer's embedding is kept: genes by dimensions."""
    return out / EMBEDDING_FOLDER / f"{layer}.npy"


def stored_name(out: Path, file: Path) -> str:
    """What run.json calls a file of the folder."""
    return file.relative_to(out).as_posix()
