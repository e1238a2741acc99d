# Reading and writing tables. `$dashes` stands before the name of a field where that is an option of a command.
cancelled = the work on the file was cancelled
no_table = `{$format}` is not a format of tables
not_text = line {$line} is not {$encoding}; save the file as UTF-8, or name its `{$dashes}encoding`, such as gbk or windows-1252
too_large = it holds more than {$cells} cells or values, or more than {$mebibytes} MiB of text with the columns' names; split the file
not_json = this is not valid JSON: {$why}
line_not_json = line {$line} is not one whole JSON value; it goes wrong at column {$column}

## CSV and TSV
broken_quote = a cell on line {$line} begins with a quote and does not end with one. A quote inside such a cell is written twice. Mend the line, or name the file's `{$dashes}delimiter` if it was mistaken
delimiter_either = its cells may be separated by `{$one}` or by `{$other}`; say which with `{$dashes}delimiter`
ragged = row {$row} has {$count ->
    [one] one cell
   *[other] {$count} cells
  } and row {$first} has {$expected}. Mend it, or take such rows as they are with `{$dashes}ragged`. If the table was mistaken, name its `{$dashes}delimiter` or its `{$dashes}header` row

## The header
header_is_blank = `{$dashes}header` names row {$row}, which is blank
header_either = the columns may be named by row {$first}, or by row {$other} below a title; give that row's number as `{$dashes}header`
header_has_value = row {$row} may not be a header, since it holds `{$value}`; set `{$dashes}header` to the number of the row that names the columns, or to false if none does
no_name = column {$column} has no name in row {$header}, and holds something in row {$row}; name all the columns with `{$dashes}columns`, or give another row as `{$dashes}header`
same_name = columns {$first} and {$second} are both named `{$name}`; name all the columns with `{$dashes}columns`
too_few_names = the table has {$count} columns, and `{$dashes}columns` names {$given}

## Workbooks
no_workbook = this is not an xlsx workbook, or it is damaged or has a password: {$why}
unpacks_too_large = the workbook unpacks to more than {$mebibytes} MiB at its part {$part}; split it, or save it as CSV
no_sheets = the workbook has no sheet of cells
no_sheet = there is no sheet `{$name}`. The sheets are: {$sheets}
several_sheets = it has several sheets ({$sheets}); choose one with `{$dashes}sheet`
rows_out_of_order = the sheet is damaged: row {$row} comes after a later one
rounded = cell {$cell} holds {$digits}, a number of more than 15 digits, whose last ones Excel does not keep. Enter such ids as text, or take them as they are with `{$dashes}rounded`
formula_without_value = cell {$cell} has a formula that was never worked out; open the file in a spreadsheet program and save it

## Writing
not_a_list = a table is a list of rows, and this value is not a list
row_not_object = each row must be an object whose keys name the columns, and row {$row} is {$value}
blank_key = a column has no name; choose the ones to write with `columns`
too_many_cells = {$rows} rows of {$columns} columns are more than {$most} cells; choose the ones to write with `columns`
sheet_too_large = a sheet holds {$most_rows} rows of {$most_columns} columns, and these are {$rows} of {$columns}; write CSV or JSON Lines
cell_too_long = `{$name}` in row {$row} is longer than the {$most} characters that a cell holds; shorten it, leave it out with `columns`, or write CSV or JSON Lines
