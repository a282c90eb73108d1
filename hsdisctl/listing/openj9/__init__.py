"""Readers for OpenJ9's trace logs."""
