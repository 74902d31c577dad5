"""Tables, from the file as someone saved it to arrays that a network can train on.

file -> rows (delimited, workbook, arff) -> Cells (layout) -> typed columns -> Table -> Dataset (encoding)
"""
