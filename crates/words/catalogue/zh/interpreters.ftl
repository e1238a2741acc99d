shell_with_argv = `shell` 用于运行 `command`；使用 `argv` 时，第一个参数就是程序
unknown_language = 在 `{$program}` 的脚本中无法保证 `{$placeholder}` 只被当作文本；请通过 `env` 或 `stdin` 传入该值。若花括号属于脚本本身，请用 {"{% raw %}"} 和 {"{% endraw %}"} 包住
in_special_string = `{$placeholder}` 位于由脚本自行格式化的字符串或字节串中；请先放入普通字符串或变量。若花括号属于脚本本身，请用 {"{% raw %}"} 和 {"{% endraw %}"} 包住
after_slash = `{$placeholder}` 所在行的前面有 `/`，它可能是正则表达式的开头；请另起一行把值存入变量
not_json = 命令设有 `schema`，但其输出不是单个 JSON 值：{$why}。请把其他内容输出到标准错误
misfit = 命令的输出不符合 `schema`：{$why}
