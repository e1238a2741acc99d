step_at_work = 步骤 `{$step}` 正在执行，不能删除，也不能改成其他类型。请先暂停运行，或等该步骤结束。
done_before_edit = 运行已完成，且这次修改没有在末尾添加步骤。
not_running = 运行不在执行中。请用修改后的流程继续运行。
caller_at_work = 运行 {$run} 已结束，而调用它的运行仍在执行。请先暂停那个运行，或等它结束。
nothing_to_resume = 运行已完成，且没有失败的项。
left_behind = 调用 {$run} 的运行已不再需要它。请继续或分叉那个运行。
other_answer = 该检查点已有另一个答复。
never_reached = 无法在 `{$step}` 处分叉运行 {$run}。分叉只能从运行到达过的步骤开始，不能从 `each`、`block`、`on_failure` 或 `finally` 的内部开始。
no_such_visit = 不能从编号 {$visit} 分叉步骤 `{$step}`。分叉针对整个步骤及其所有项；请使用以下编号之一：{$visits}。
input_taken = 该运行的输入 `{$name}` 已有另一个值，已完成的步骤可能用过它。如需更改，请开始新的运行。
input_lacking = {$why}。运行会保留已有的输入：请随修改一并提供新的输入（终端中用 `--input NAME=VALUE`），或为它声明 `default`
under_way = 以下步骤已在执行，将按开始时的内容完成：{$steps}
not_yours = 运行 {$run} 不是你为该流水线启动的运行
needs_person = 运行 {$run} 已被暂停或停止，只有人才能继续它
wider_policy = 运行 {$run} 拥有你已不再具备的权限；请开始新的运行
node_at_work = 节点 `{$node}` 正在执行；请先暂停或停止流程
revision = 第 {$revision} 次修订
block_has_no_flow = 这些步骤属于运行 {$run} 的步骤 `{$step}`。请把修改后的流程交给那个运行。
