"""Rewriting the layers in ordinary operations, for export. Their pickles name `gmulab.nn.frozen`."""
