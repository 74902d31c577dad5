"""Whether the image verdicts depend on scale: the networks of `vision`, at other widths and training lengths."""
