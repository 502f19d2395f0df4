"""A study's own Neo4j: fetched, started, shared and stopped."""
