# A run's tables and files.

no_table = The value is not a list of records.
no_file = The run wrote no such file.
unreadable = {$path} cannot be opened: {$why}
