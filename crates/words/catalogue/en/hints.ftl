## Likely slips, and what to write in their place.

error_may_be_none = `finally` also runs when nothing has failed, and `error` is then `none`. Give this step `when: error`, or read `error.{$key} | default("")`
needless_braces = these braces read no value of the run, so they would stay as text. `{$field}` takes an expression as it is: leave them out
unreadable_input = a plain placeholder cannot read the input `{$name}`. Name it with letters, digits, _ and -, or read it as `{$expression}`
resume_with_flow = A run keeps the flow that it started with. If you mend the file, add `--flow FILE`.
