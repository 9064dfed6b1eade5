"""Explicit SIMD vectors of eight numbers."""
