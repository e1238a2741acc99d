name = {$word ->
    [queued] 排队中
    [running] 运行中
    [waiting] 等待中
    [paused] 已暂停
    [done] 已完成
    [error] 错误
    [stopped] 已停止
    [interrupted] 已中断
    [failed] 失败
    [cancelled] 已取消
    [warning] 警告
    [created] 已添加
    [updated] 已更新
    [unchanged] 无变化
   *[other] {$word}
  }
items_failed_in_all = 共有 {$count} 项失败。
runs_done = {$total} 个运行中有 {$done} 个已完成。{$failed}
queued_behind = 正在排队，排在运行 {$holder} 之后。
ended = 运行 {$id}：{$outcome}，用时 {$effort}
see_more = 用 `turnwise show {$id}` 查看详情，用 `turnwise {$next} {$id}` 继续。
see_which = 用 `turnwise show {$id}` 查看是哪些。
items_failed = {$count} 项失败
time_and_spent = {$time}，{$spent}
not_shown = （无法显示：{$fault}）
lanes = {$total} 项中 {$done} 项完成，{$failed} 项失败
earlier_try = 第 {$number} 次尝试失败：{$why}
try_number = 第 {$number} 次尝试
sub_run = 子运行 {$run}
gave_up = 已放弃
stand_in = 占位输出
superseded = 已被取代
no_value_for = {$names} 没有值
costing = ，费用 {$cost}
tokens = {$tokens} 个 token{$cost}
under_way = 运行 {$id}，{$finished}/{$steps} 步，{$effort}
more_steps = 还有 {$count} 个
batch = {$ended}/{$total} 个运行，{$time}
