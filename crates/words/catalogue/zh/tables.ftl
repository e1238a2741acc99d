cancelled = 对文件的操作已取消
no_table = `{$format}` 不是表格格式
not_text = 第 {$line} 行不是 {$encoding} 文本；请将文件另存为 UTF-8，或用 `{$dashes}encoding` 指明编码，如 gbk 或 windows-1252
too_large = 单元格或值超过 {$cells} 个，或连同列名的文本超过 {$mebibytes} MiB；请拆分文件
not_json = 这不是有效的 JSON：{$why}
line_not_json = 第 {$line} 行不是一个完整的 JSON 值，错误在第 {$column} 列

broken_quote = 第 {$line} 行有一个单元格以引号开头，却没有以引号结尾。这类单元格内的引号须连写两次。请修正该行；若是分隔符识别有误，请用 `{$dashes}delimiter` 指明
delimiter_either = 分隔符可能是 `{$one}`，也可能是 `{$other}`；请用 `{$dashes}delimiter` 指明
ragged = 第 {$row} 行有 {$count} 个单元格，而第 {$first} 行有 {$expected} 个。请修正，或用 `{$dashes}ragged` 按原样读取这类行。若是表格识别有误，请指明 `{$dashes}delimiter` 或表头所在行 `{$dashes}header`

header_is_blank = `{$dashes}header` 指定的第 {$row} 行是空行
header_either = 表头可能是第 {$first} 行，也可能是标题下方的第 {$other} 行；请用 `{$dashes}header` 给出行号
header_has_value = 第 {$row} 行含有 `{$value}`，可能不是表头；请将 `{$dashes}header` 设为表头的行号，没有表头则设为 false
no_name = {$column} 列在第 {$header} 行没有列名，但第 {$row} 行有内容；请用 `{$dashes}columns` 为所有列命名，或用 `{$dashes}header` 另指一行
same_name = {$first} 列和 {$second} 列都叫 `{$name}`；请用 `{$dashes}columns` 为所有列命名
too_few_names = 表格有 {$count} 列，而 `{$dashes}columns` 只给出 {$given} 个列名

no_workbook = 这不是 xlsx 工作簿，或者已损坏、设有密码：{$why}
unpacks_too_large = 工作簿解压到 {$part} 时超过 {$mebibytes} MiB；请拆分，或另存为 CSV
no_sheets = 工作簿中没有工作表
no_sheet = 没有名为 `{$name}` 的工作表。现有工作表：{$sheets}
several_sheets = 其中有多个工作表（{$sheets}）；请用 `{$dashes}sheet` 选择一个
rows_out_of_order = 工作表已损坏：第 {$row} 行排在了更靠后的行之后
rounded = 单元格 {$cell} 的值 {$digits} 超过 15 位，Excel 不保留其末几位。请将这类编号按文本输入，或用 `{$dashes}rounded` 按现状读取
formula_without_value = 单元格 {$cell} 的公式从未计算过；请用电子表格程序打开文件并保存

not_a_list = 表格应是由行组成的列表，而这个值不是列表
row_not_object = 每一行都须是以列名为键的对象，而第 {$row} 行是 {$value}
blank_key = 有一列没有名称；请用 `columns` 选择要写入的列
too_many_cells = {$rows} 行 {$columns} 列超过了 {$most} 个单元格；请用 `columns` 选择要写入的列
sheet_too_large = 一个工作表最多容纳 {$most_rows} 行 {$most_columns} 列，而这里有 {$rows} 行 {$columns} 列；请改写为 CSV 或 JSON Lines
cell_too_long = 第 {$row} 行的 `{$name}` 超过了单元格 {$most} 个字符的上限；请缩短它、用 `columns` 排除它，或改写为 CSV 或 JSON Lines
