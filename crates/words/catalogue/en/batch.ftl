# The file of `--batch`.
in_column = column `{$name}`: {$why}
in_field = field `{$name}`: {$why}
no_object = each line must be a JSON object: {$why}
