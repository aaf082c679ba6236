"""Replies as text, in one module for each area of `schemas/` that needs one.

A renderer is named after its operation, takes `reply`, and returns the text. It may also name anything that a handler
may. Where a reply carries its own text, in a `Text` field, the handler calls the functions here itself.
"""
