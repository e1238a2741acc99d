# An `exec` with `shell`, a shebang or `schema`.
shell_with_argv = `shell` runs a `command`; with `argv`, the first argument is the program
unknown_language = `{$placeholder}` cannot be kept as plain text in a script for `{$program}`; give the value in `env` or `stdin`. If the braces are the script's own, put {"{% raw %}"} and {"{% endraw %}"} around them
in_special_string = `{$placeholder}` stands in a string that the script formats itself, or in bytes; put it in a plain string or a variable first. If the braces are the script's own, put {"{% raw %}"} and {"{% endraw %}"} around them
after_slash = `{$placeholder}` follows a `/` on its line, which may begin a pattern; put it in a variable on a line of its own
not_json = the command has a `schema`, and what it printed is not one JSON value: {$why}. Print all else to standard error
misfit = what the command printed does not meet its `schema`: {$why}
