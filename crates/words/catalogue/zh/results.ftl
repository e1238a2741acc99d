# 运行产生的表格和文件。

no_table = 该值不是由记录组成的列表。
no_file = 这次运行没有写过该文件。
unreadable = 无法打开 {$path}：{$why}
