"""Signing in, and the pages on which curators manage accounts."""
