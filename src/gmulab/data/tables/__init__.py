"""Tables, from the file as someone saved it to arrays that a network can train on.

file -> lines (delimited, workbook) -> Cells (layout, typed_formats) -> Columns -> ParsedTable
"""
