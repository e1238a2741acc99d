not_an_assignment = 请写成 KEY=VALUE
not_an_amount = 请写一个数字，例如 2.50
see_help = 加上 --help 可以查看用法。
usage = 用法：{$usage}
help_command = 显示本帮助，或某个命令的帮助
commands = 命令
arguments = 参数
options = 选项
help_flag = 显示帮助
version_flag = 显示版本
default = {" "}[默认：{$value}]
possible_values = {" "}[可选值：{$values}]
unknown_argument = 这里没有参数 `{$argument}`
unknown_command = 没有命令 `{$command}`
missing_argument = 缺少参数 `{$argument}`
repeated = `{$argument}` 只能出现一次
conflict = `{$argument}` 不能与 `{$other}` 同时使用
missing_value = `{$argument}` 需要一个值
invalid_value = `{$argument}` 的值不能是 `{$value}`
not_a_row = 请写行号，或 false
main_examples =
    示例：
    {"  "}turnwise run fix.yaml --input task='让测试通过'
    {"  "}turnwise run fix.yaml --input task=anything --dry-run
    {"  "}turnwise runs --status error
    {"  "}turnwise resume RUN

    指定运行时，只写 ID 的开头即可，只要不与其他运行混淆。

    环境变量：
    {"  "}TURNWISE_HOME         存储所在的目录 [默认：DSH 主目录下的 turnwise]
    {"  "}TURNWISE_SECRET_NAME  {"{"}secret.NAME{"}"} 的值
    {"  "}TURNWISE_DSH          模型步骤使用的 DSH 程序 [默认：PATH 中的 dsh]
    {"  "}TURNWISE_LANG         消息的语言，en 或 zh [默认：跟随系统]
test_examples =
    NAME.yaml 的用例写在 NAME.test.yaml 中：

    {"  "}构建失败时放弃:
    {"    "}inputs: {"{"} task: 修好它 {"}"}
    {"    "}pins: {"{"} test: {"{"} error: red {"}"} {"}"}
    {"    "}expect: {"{"} status: error, error: 仍未通过 {"}"}
completions_examples =
    示例：
    {"  "}source <(turnwise completions bash)
run_examples =
    示例：
    {"  "}turnwise run review.yaml --input base=main
    {"  "}turnwise run summarize@1.2.0 --batch videos.jsonl --json --max-tokens 500000
    {"  "}turnwise run review.yaml --dry-run --pins pins.yaml
resume_examples =
    示例：
    {"  "}turnwise resume RUN --max-tokens 2000000
    {"  "}turnwise resume RUN --flow fixed.yaml
edit_examples =
    示例：
    {"  "}turnwise edit RUN longer.yaml
fork_examples =
    示例：
    {"  "}turnwise fork RUN summarize --flow edited.yaml
    {"  "}turnwise fork RUN summarize --only
    {"  "}turnwise fork RUN transcribe --output corrected.json
approve_examples =
    示例：
    {"  "}turnwise approve RUN --field version=1.4.0
delete_examples =
    示例：
    {"  "}turnwise delete RUN
    {"  "}turnwise delete --status error,stopped
rehearsal_heading = 试运行
budget_heading = 预算（达到上限时运行会暂停；同一批次共用一份）
about = 运行画得出、信得过、断了能续跑的智能体工作流
check = 找出流程文件中的错误，但不运行它们
test = 用试运行检查流程是否符合旁边的用例
doctor = 检查 DSH、沙箱、插件和存储，并说明如何解决发现的问题
schema = 输出流程文件的 JSON Schema，供编辑器使用
completions = 输出 shell 的补全脚本
run = 运行流程。只有每个运行都完成时，退出码才是 0
runs = 列出运行，最新的在前
show = 显示运行的走向，或某个步骤的全部输入和输出
resume = 继续已暂停、失败或已停止的运行，或重试已完成的运行中失败的条目
edit = 把修改后的流程交给进行中的运行，用于尚未开始的步骤
fork = 从过去某次运行的一个步骤分叉出新的运行，沿用它之前的结果
pause = 让正在进行的工作做完，不再开始新的步骤
stop = 停止运行及其命令，不论它由哪个进程运行
approve = 批准运行正在等待的检查点
reject = 拒绝运行正在等待的检查点
delete = 删除运行，连同它们的值和目录
prune = 删除旧的运行和不再使用的附件，并缩小存储
import = 把流程文件，或 dsh-flow-queue 和 dsh-pipeline 的文件加入流程库
export = 把流程库中的流程输出为文件
list = 列出流程库和 ./.turnwise 中的流程
json_lines = 每行输出一个 JSON 对象
publish = 把流程的草稿发布为不再改变的版本
allow_secrets = 允许智能体写的流程或 ./.turnwise 中的流程读取密钥
serve = 通过标准输入输出，作为 DSH 插件的引擎运行
flow = 流程文件、含有流程文件的目录，或流程库中的流程
input = 设置一个输入。除非它的结构定义另有要求，值都按文本处理
inputs = 从 JSON 或 YAML 文件读取输入；写 - 则从标准输入读取
batch = 为 CSV、TSV、xlsx 或 JSON Lines 文件的每一行发起一次运行；写 - 则从标准输入读取
key = 同一个键只启动一次。再次执行同样的命令，会报告第一次启动的那些运行
pick = 在文件或目录中的多个流程里选择一个
from = 从这个步骤开始
dry_run = 显示每条提示词、命令和走向，但不调用任何模型、命令或服务器
pins = 从这个文件获取各步骤的输出
from_run = 从过去的这次运行获取各步骤的输出，以及没有给出的输入
json_run = 每个运行输出一行：{"{"}"id", "status", "output", "error"{"}"}
max_tokens = 所有模型输入和输出的 token 总数
max_cost = 费用，按设置中的价格计算
max_time = 工作时长，例如 90s 或 2h
resume_flow = 对尚未完成的步骤采用这个修改后的流程
edited_flow = 修改后的流程
new_input = 设置修改后的流程新增的一个输入
new_inputs = 从 JSON 或 YAML 文件读取这些输入；写 - 则从标准输入读取
fork_visit = 该步骤的哪一次执行，用 `turnwise show` 中的编号表示 [默认：最后一次]
run_id = 运行的 ID，或它开头的几个字符。`turnwise runs` 会列出它们
library_flow = 流程库中流程的 ID。`turnwise list` 会列出它们
shell = 要为哪个 shell 生成补全
fork_step = 要重新运行的步骤的 ID
fork_flow = 使用这个修改后的流程
fork_output = 把这个文件中的 JSON 或 YAML 当作该步骤的输出，只运行其后的步骤
fork_only = 只运行这一个步骤
delete_status = 处于这些状态的全部运行
keep = 保留最新的多少个运行，代替 `history` 设置。未结束的运行总是保留
runs_flow = 只列出流程库中这个流程的运行
runs_status = 只列出处于这些状态的运行
limit = 列出多少个
before = 只列出比这个运行更早的运行
show_step = 只显示这个步骤的各次执行，并显示全部内容
show_json = 输出一个 JSON 对象，其中有每次执行的输入和输出
field = 填写检查点表单中的一个字段
answer_visit = 有多个检查点在等待时指定哪一个，用 `turnwise show` 中的编号表示
files = 文件，或含有这些文件的目录
json_files = 每个文件输出一个 JSON 对象
test_paths = 流程文件、用例文件，或含有它们的目录
export_json = 输出 JSON，而不是原来写的文本
minor = 提高次版本号，而不是修订号
major = 提高主版本号
changelog = 变更说明
table_heading = 批次的表格（只在错误信息要求时才需要）
sheet = 工作簿中的工作表
header = 列名所在的行号；没有表头则写 false
delimiter = 单元格之间的分隔字符，或 tab
encoding = 文件的编码，例如 gbk
columns = 各列的名称，代替表头中的名称
ragged = 接受单元格比表头多或少的行
rounded = 接受被 Excel 舍入过的超过 15 位的数字
