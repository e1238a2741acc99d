# 发布、导出和导入流程。

not_published = 无法发布 `{$flow}`：{$why}
calls_draft = `{$caller}` 调用的 `{$called}` 还是草稿，内容仍可能改变。请先发布它，并调用已发布的版本
calls_itself = `{$caller}` 调用了 `{$called}`，会形成循环调用
bad_upload = `uploads` 中的附件 `{$hash}` 已损坏。请重新导出该流程
export_too_large = 连同上传的附件，`{$flow}` 超过了流程文件的上限 {$most} MiB。请改用路径引用较大的文件
bad_neighbour = `{$reference}` 指的是 {$path}，而该文件有错误
unnamed = （未命名）
