"""Rewriting the layers in ordinary operations, for export.

The rewritten layers are defined in `gmulab.nn.frozen`, because pickles of frozen models refer to that module.
"""
