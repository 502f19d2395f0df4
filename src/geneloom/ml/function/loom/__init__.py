"""loom, the default function model."""
