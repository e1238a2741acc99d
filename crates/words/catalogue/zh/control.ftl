## `when`、步骤块、`error`、`usage`、`on_failure` 和 `finally`。

step_is_outside = `{$id}` 在这组步骤之外。连线和 `of` 只能指向同一层的步骤；外层步骤的输出请用 `up.{$id}` 读取
step_is_inside = 这一层没有步骤 `{$id}`。它在 `{$owner}` 里面，从外面只能读取 `{$owner}` 的结果
ending_id_taken = 有一个步骤的 ID 也是 `{$id}`，请给它换一个
inline_cannot_choose = 单独一个步骤没有别的步骤可供选择；请在这里写一个步骤列表
inline_has_no_ports = 单独一个步骤没有出口；要执行多个步骤，请在这里写一个步骤列表
no_error_here = `error` 只在 `error` 出口之后，以及 `on_failure` 和 `finally` 中才有值
no_such_key = `{$value}` 没有 `{$key}`。它有：{$known}
may_be_skipped = `{$id}` 的 `when` 不成立时，它没有输出。请给本步骤也加上 `when`，或写成 `{$path} | default(...)`
no_block = 流程的 `{$path}` 里面没有步骤。
block_stopped = 它的步骤被停止了。
ending_failed = `{$ending}` 失败：{$why}
ending_failed_too = {$first}
    `{$ending}` 也失败了：{$why}
block_is_no_flow = 这些是 `{$step}` 里面的步骤，不能脱离外层的运行。请在 `{$step}` 处分叉运行 {$run}，或重试它失败的项。
skipped = 已跳过
stopping = 运行 {$run} 正在停止，会先做清理。如果流程有 `finally`，再停止一次可以把它也结束。
