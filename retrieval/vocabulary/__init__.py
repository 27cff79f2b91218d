"""The vocabulary's pages: picking a term, and keeping the terms."""
