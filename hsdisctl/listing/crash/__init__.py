"""Readers for crash reports."""
