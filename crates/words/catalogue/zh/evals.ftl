no_grading = 请提供 `--expect`、`--judge` 或两者
no_column = 没有用例带有输入 `{$name}`；现有的是 {$known}
key_twice = `{$key}` 指定了两次；请一次给出它的所有取值
value_twice = `{$key}` 的取值 `{$value}` 重复了；要多次运行一个变体，请用 `--repeat`
variant_count = 每个键都需要取值，变体总数最多 {$limit} 个
no_model_step = 流程没有调用模型的步骤，也没有输入 `model`
no_input = 流程没有输入 `{$key}`；可以变化 `model` 或 {$known} 之一
given_and_varied = `{$key}` 既是表格的一列，又是要变化的键；请删除该列
no_cases = {$table} 中没有用例。
repeat_count = `--repeat` 必须在 1 到 {$limit} 之间。
too_many_runs = {$cases} 个用例、{$variants} 个变体、重复 {$repeat} 次，超过了一次评测最多 {$limit} 个运行的限制。
not_a_rate = 请写成比例，如 90% 或 0.9
no_eval = 没有评测 `{$id}`。

split = 在 {$better} 个用例上更好，在 {$worse} 个上更差（{$chance}）
no_difference = {$name} 与 {$other} 在每个用例上的表现都相同。
is_better = {$name} 优于 {$other}：{$split}。
is_worse = {$name} 不如 {$other}：{$split}。
may_be_chance = {$name} 与 {$other} 的差别太小，无法排除偶然：{$name} {$split}。
started = 评测 {$id}：{$count} 个运行
heads = 变体, 通过, 通过率, 95% 区间, 每次费用, 每次 token, 每次用时, 未通过
grade = {$grade ->
    [passed] 通过
    [wrong] 答错
    [failed] 运行失败
    [raised] 表达式出错
    [unjudged] 评判无结论
   *[other] 未完成
  }
counted = {$grade} {$count}
of_repeats = {$total} 次中通过 {$passed} 次
paid = 流程实际用了 {$spent}。
hits = 有 {$count} 个结果来自缓存。表中按它们最初的花费计算。
judge_paid = 评判模型 {$model} 用了 {$spent}。表中不含这部分。
first_trouble = {$grade}，最早见于运行 {$run}：{$note}
differing = 各变体在 {$count} 个用例上表现不同：
missed = 有 {$count} 个用例未通过：
more_cases = {"  "}还有 {$count} 个，可在页面的“流程 › 评测”中查看
unfinished = 有 {$count} 个运行未完成；用 `turnwise eval --resume {$id}` 继续。{$why}
below = 有 {$count} 个变体的通过率低于 {$least}。`--min-pass` 可以设置这个标准。

help = 在一张用例表上运行流程，并比较它的各个变体
help_examples =
    示例：
    {"  "}turnwise eval label.yaml --cases cases.csv --expect 'output.data.label == input.label'
    {"  "}turnwise eval answer.yaml --cases faq.xlsx --judge '与此一致：{"{"}input.answer{"}"}' --vary style=short,long
    {"  "}turnwise eval --resume EVAL --max-cost 5
help_cases = CSV、TSV、xlsx 或 JSON Lines 文件。每一行是一个用例的输入
help_expect = 关于 `input` 和 `output` 的表达式，答对时为真
help_judge = 关于输出的陈述，由模型回答 YES 或 NO
help_judge_model = 评判所用的模型 [默认：DSH 的默认模型]
help_vary = 要比较的取值，针对某个输入或 `model`。含逗号的取值请加双引号
help_repeat = 每个用例在每个变体中运行的次数
help_min_pass = 除非每个变体通过的运行都达到这个比例，否则以 1 退出
help_no_cache = 不复用以前的结果
help_resume = 继续以前某次评测中未完成的运行，并给出报告
help_json = 每个变体输出一行 JSON
not_boolean = 表达式的结果必须是 true 或 false；请把它的值与期望值比较，例如 `output.text == input.answer`
