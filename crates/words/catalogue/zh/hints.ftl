## 常见的笔误，以及正确的写法。

error_may_be_none = 没有失败时 `finally` 也会执行，此时 `error` 是 `none`。请给本步骤加上 `when: error`，或写成 `error.{$key} | default("")`
needless_braces = 这对花括号没有读取运行中的任何值，会被当作文本保留。`{$field}` 可以直接写表达式，请去掉花括号
unreadable_input = 普通占位符无法读取输入 `{$name}`。请只用字母、数字、_ 和 - 为它命名，或写成 `{$expression}`
resume_with_flow = 运行沿用它开始时的流程。如果修改了流程文件，请加上 `--flow FILE`。
