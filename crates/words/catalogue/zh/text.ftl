amount_zero = `{$field}` 必须大于 0，而 `{$written}` 的结果是 0
amount_no_time = `{$field}` 需要一个时长（如 90s 或 10m），而 `{$written}` 的结果是 `{$shown}`
amount_no_count = `{$field}` 需要一个整数，而 `{$written}` 的结果是 `{$shown}`
amount_no_placeholder = `{$written}` 中没有占位符；请直接写值，或写成 `{"{"}input.limit{"}"}` 这样的占位符
