not_a_name = `{$name}` 不是队列名称；队列名称由字母、数字、`-`、`_` 和 `.` 组成，长 1 到 {$most} 字节
not_allowed = `{$flow}` 不能使用队列 `{$queue}`。工作机在沙箱之外运行命令，因此在沙箱中运行的流程，或可能由智能体编写的流程，必须先由人允许：在页面上，或使用 `turnwise allow-queues`。
secrets_of_worker = 它读取工作机的密钥，本机无法比较这些密钥，也无法在结果中查找它们
no_temporal = 尚未配置 Temporal；请设置 TURNWISE_TEMPORAL
