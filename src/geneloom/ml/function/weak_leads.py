"""Which rows of predictions.tsv have too little support to be shown as predictions."""

# Under the first, `listing.LISTED`, a pair is listed only as one of its term's best.
_MIN_PRECISION, _MIN_PRECISION_WITHOUT_EVIDENCE = 0.1, 0.5


def is_weak(precision: float, has_evidence: bool) -> bool:
    """Whether a pair is unlikely, or no layer speaks for it and it is more likely wrong than right.

    >>> is_weak(0.05, True), is_weak(0.3, False), is_weak(0.3, True), is_weak(0.9, False)
    (True, True, False, False)
    """
    return precision < (_MIN_PRECISION if has_evidence else _MIN_PRECISION_WITHOUT_EVIDENCE)
