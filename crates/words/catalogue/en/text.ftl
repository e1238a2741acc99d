amount_zero = `{$field}` must be more than 0, and `{$written}` gives 0
amount_no_time = `{$field}` needs a length of time such as 90s or 10m, and `{$written}` gives `{$shown}`
amount_no_count = `{$field}` needs a whole number, and `{$written}` gives `{$shown}`
amount_no_placeholder = `{$written}` has no placeholder; write the value itself, or one such as `{"{"}input.limit{"}"}`
