more_problems = 还有 {$count} 个问题
no_flow = 无法把它读作流程。
line = 第 {$line} 行
not_a_flow_file = 这既不是含有 `steps` 的流程文件，也不是 dsh-pipeline 或 dsh-flow-queue 的文件
file_has_no_versions = 没有 `{$id}@{$number}`：{$path} 是一个文件，没有版本
unknown_flow = 流程库中没有流程 `{$id}`
conflict = `{$name}` 已在别处被修改
