enable = 让流程按它的 `on` 在当前目录自行启动
disable = 不再让流程自行启动
triggers = 列出已启用的流程及其下一次和上一次触发
fire = 立即触发一个已启用的流程
daemon = 在没有 DSH 运行时负责触发
one_trigger = 显示这个流程最近的触发记录
trigger = `trigger` 的字段，例如 body 或 path
listen = 在这里接收 webhook。只写端口时监听 127.0.0.1
not_an_address = 请写端口，或地址加端口，如 127.0.0.1:8080
not_an_object = 请写一个 JSON 对象，字段如 body、headers 或 path
deed_enable = 启用触发器
deed_disable = 停用触发器
deed_fire = 手动触发
deed_daemon = 启动守护进程
listening = 正在 {$url} 接收 webhook
daemon_ready = 开始负责触发，直到被停止。已启用的流程：{$count}
heading = {$id} {$state}，位于 {$cwd}
state = { $state ->
        [on] 已启用
        [paused] 已暂停
       *[off] 已停用
    }
files = 匹配 {$pattern} 的文件
next = 下一次：{$time}
skipped = 已跳过：{$why}
disabled = {$id} 不再自行启动
columns = ID, 状态, 触发条件, 下一次, 上一次
firing_columns = 时间, 起因, 运行
none_armed = 没有已启用的流程。请给流程加上 `on`，再运行 `turnwise enable ID`。
present_files = 首次启用前就存在的文件，在发生变化之前不会启动运行。
no_engine = 现在没有进程负责触发。请启动 DSH 或 `turnwise daemon`。
nothing_listens = 现在没有进程接收 webhook。请启动 `turnwise daemon --listen PORT`，或带 TURNWISE_LISTEN=PORT 启动 DSH。
outdated = 流程在启用之后被修改或删除了，触发器仍使用自己的副本。`turnwise enable {$id}` 会采用改动，`turnwise disable {$id}` 会停用触发器。
