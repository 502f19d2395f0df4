"""From bytes to cells and matrices."""
