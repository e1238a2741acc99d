cwd_without_tools = an agent with `tools: []` works in no folder; give it tools, or remove `cwd`
no_moment = `{$text}` is not a time such as 09:00, 2027-03-01 09:00 or 2027-03-01T09:00+08:00
sleep_twice = give `for` or `until`, not both
sleep_too_long = it would sleep past the year 9999
