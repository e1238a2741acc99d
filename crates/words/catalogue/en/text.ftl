amount_zero = `{$field}` must be more than 0, and `{$written}` gives 0
amount_no_time = `{$field}` needs a length of time such as 90s or 10m, and `{$written}` gives `{$shown}`
amount_no_count = `{$field}` needs a whole number, and `{$written}` gives `{$shown}`
amount_no_placeholder = `{$written}` has no placeholder; write the value itself, or one such as `{"{"}input.limit{"}"}`

tag_takes_nothing = `{$tag}` takes nothing after its first word; a further test is written `{"{"}% elif test %{"}"}`
tag_out_of_place = `{$tag}` belongs to no `if` or `for` that is open here
tag_not_closed = `{$tag}` has no `{$closing}`
tags_too_deep = conditions and loops are nested more than {$limit} levels deep
loop_form = `{$tag}` is not a loop such as `{"{"}% for row in input.rows %{"}"}`
variable_taken = a loop's variable cannot be called `{$name}`
tags_in_command = `{"{"}% if %{"}"}` and `{"{"}% for %{"}"}` cannot be used in a command. For an argument that may be left out, write `{"{{"} "--force" if input.force {"}}"}`; for a list of arguments, use `argv`; for text, use `stdin`; to skip the step, use `when`
tags_misplaced = `{"{"}% if %{"}"}` and `{"{"}% for %{"}"}` cannot be used here. Choose with `{"{{"} "a" if test else "b" {"}}"}`, or make the text in a `transform` step's `template`
keep_tags = . To keep a tag as text, put {"{"}% raw %{"}"} and {"{"}% endraw %{"}"} around it
secret_among_tags = `{$written}` cannot be used in a text that has conditions or loops; make the rest in a `transform` step's `template`
loop_over_text = `{$tag}` needs a list, and was given text; add `| lines` or `| fromjson`
loop_over_no_list = `{$tag}` needs a list, and was given none; if there may be none, add `| default([], true)`
loop_item_form = `{$tag}` needs each item to be a list of {$count} values

no_yaml = `fromyaml` was not given YAML: {$why}
flatten_no_list = `flatten` needs a list
no_date = `{$value}` is not a date such as 2030-01-31 or 2030-01-31T09:00:00Z, nor a number of seconds; read another form with `fromdate`
no_date_span = `{$span}` is not a length of time such as 1d, -2h or 3 months
unknown_zone = there is no time zone `{$name}`; write one such as Asia/Shanghai, UTC or local
date_misfit = `{$text}` is not a date of the form `{$format}`: {$why}
