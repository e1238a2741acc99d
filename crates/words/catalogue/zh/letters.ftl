no_target = `{$name}` 既不是本工作区编队中的别名，也不是会话。请在“编队”视图中添加它，或给 `send` 步骤设置 `create: true`。
target_refused = `{$name}` 的写入权限比发起本次运行的智能体更大。
blank_or_too_large = 消息不能为空，也不能超过 {$limit} MiB。
main_agent = 你是主智能体，没有 {$name}。
own_id = 这是你自己的 ID。
not_in_tree = `{$id}` 不在你的智能体树中。
