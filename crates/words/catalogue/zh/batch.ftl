in_column = `{$name}` 列：{$why}
in_field = 字段 `{$name}`：{$why}
no_object = 每一行都须是一个 JSON 对象：{$why}
