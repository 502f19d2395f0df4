"""Tables of no named format: which column has which role, by headings, by cells, or not at all."""
