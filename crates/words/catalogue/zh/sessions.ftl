cwd_without_tools = `tools: []` 的智能体不在任何目录中工作；请给它工具，或删除 `cwd`
no_moment = `{$text}` 不是时间，应写成 09:00、2027-03-01 09:00 或 2027-03-01T09:00+08:00 这样的形式
sleep_twice = `for` 和 `until` 只能写一个
sleep_too_long = 休眠的结束时间超过了 9999 年
