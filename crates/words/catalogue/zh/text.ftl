amount_zero = `{$field}` 必须大于 0，而 `{$written}` 的结果是 0
amount_no_time = `{$field}` 需要一个时长（如 90s 或 10m），而 `{$written}` 的结果是 `{$shown}`
amount_no_count = `{$field}` 需要一个整数，而 `{$written}` 的结果是 `{$shown}`
amount_no_placeholder = `{$written}` 中没有占位符；请直接写值，或写成 `{"{"}input.limit{"}"}` 这样的占位符

tag_takes_nothing = `{$tag}` 的第一个词之后不能再有内容；更多的条件请写成 `{"{"}% elif 条件 %{"}"}`
tag_out_of_place = `{$tag}` 不属于此处任何尚未结束的 `if` 或 `for`
tag_not_closed = `{$tag}` 缺少 `{$closing}`
tags_too_deep = 条件和循环的嵌套超过了 {$limit} 层
loop_form = `{$tag}` 不是 `{"{"}% for row in input.rows %{"}"}` 这样的循环
variable_taken = 循环变量不能叫 `{$name}`
tags_in_command = 命令中不能使用 `{"{"}% if %{"}"}` 和 `{"{"}% for %{"}"}`。可省略的参数请写成 `{"{{"} "--force" if input.force {"}}"}`；一组参数请用 `argv`；文本请用 `stdin`；要跳过步骤请用 `when`
tags_misplaced = 此处不能使用 `{"{"}% if %{"}"}` 和 `{"{"}% for %{"}"}`。请用 `{"{{"} "a" if 条件 else "b" {"}}"}` 选择，或在 `transform` 步骤的 `template` 中生成文本
keep_tags = 。要把标签保留为文本，请在它前后加上 {"{"}% raw %{"}"} 和 {"{"}% endraw %{"}"}
secret_among_tags = 含有条件或循环的文本中不能使用 `{$written}`；请在 `transform` 步骤的 `template` 中生成其余部分
loop_over_text = `{$tag}` 需要列表，得到的却是文本；请加上 `| lines` 或 `| fromjson`
loop_over_no_list = `{$tag}` 需要列表，却没有得到；如果可能没有，请加上 `| default([], true)`
loop_item_form = `{$tag}` 要求每一项都是包含 {$count} 个值的列表

no_yaml = `fromyaml` 得到的不是 YAML：{$why}
flatten_no_list = `flatten` 需要列表
no_date = `{$value}` 既不是 2030-01-31 或 2030-01-31T09:00:00Z 这样的日期，也不是秒数；其他写法请用 `fromdate` 读取
no_date_span = `{$span}` 不是 1d、-2h 或 3 months 这样的时长
unknown_zone = 没有时区 `{$name}`；请写成 Asia/Shanghai、UTC 或 local 等
date_misfit = `{$text}` 不是 `{$format}` 格式的日期：{$why}
