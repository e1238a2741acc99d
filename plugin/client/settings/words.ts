import type { Settings } from '../../protocol.generated.ts'
import { phrases } from '../shared/index.ts'

export const label = phrases<keyof Settings>({
  autoContinue: ['Continue failed turns', '出错后自动继续'],
  continueText: ['Continue message', '继续时发送的消息'],
  maxContinues: ['Continues in a row', '连续继续的次数上限'],
  fallbackModels: ['Fallback models', '备用模型'],
  retryPatterns: ['Retry patterns', '重试规则'],
  pinOwnTurns: ['Keep a turn on its model', '一轮对话内不换模型'],
  pipelineTools: ['Offer pipeline tools to agents', '向智能体提供流水线工具'],
  maxRuns: ['Runs at once', '同时运行的数量'],
  history: ['Finished runs to keep', '保留的历史运行数'],
  maxDepth: ['Levels of subagents', '子智能体层数'],
  maxActiveSubagents: ['Subagents at once', '同时运行的子智能体数'],
  delivery: ['Deliver messages', '消息送达时机'],
  readyTimeoutMs: ['Time to wake a recipient', '唤醒收件方的时限'],
  maxWaitMs: ['Time a message may wait', '消息最长等待时间'],
  maxLetters: ['Queue length', '队列长度'],
  maxHops: ['Message chain length', '消息链长度'],
  prices: ['Model prices', '模型价格'],
})

export const hint = phrases<keyof Settings>({
  autoContinue: [
    'After a passing fault, a rate limit or a full context, even with no page open. When off, you are asked.',
    '遇到临时故障、速率限制或上下文已满时自动继续，无需打开页面。关闭后会先询问你。',
  ],
  continueText: ['Leave it blank for “Continue”, or “继续” in Chinese.', '留空则发送“继续”，英文界面下为“Continue”。'],
  maxContinues: ['After this many, you are asked.', '达到上限后会询问你。'],
  fallbackModels: [
    'Tried in this order when a turn keeps failing. A step that names its model uses only its own fallbacks.',
    '对话持续失败时按此顺序尝试。指定了模型的步骤只使用它自己的备用模型。',
  ],
  retryPatterns: [
    'Regular expressions. An error that matches one counts as a passing fault.',
    '正则表达式。匹配任一规则的错误都按临时故障处理。',
  ],
  pinOwnTurns: [
    'A model that you pick during one of your own turns serves from the next turn on.',
    '你在一轮对话中途切换的模型，从下一轮才开始生效。',
  ],
  pipelineTools: [
    'Agents can build and run flows. The tools add a little to every model request.',
    '智能体可以创建并运行流程。这些工具会让每次模型请求略微变长。',
  ],
  maxRuns: ['Further runs wait in the queue.', '其余的运行在队列中等待。'],
  history: ['The oldest are deleted past this number.', '超出后删除最早的记录。'],
  maxDepth: [
    '2 lets a subagent start subagents of its own. A higher limit in DSH’s settings wins.',
    '设为 2 时，子智能体还可以启动自己的子智能体。DSH 自身的设置更高时以其为准。',
  ],
  maxActiveSubagents: [
    'In one agent tree. A higher limit in DSH’s settings wins.',
    '按每棵智能体树计算。DSH 自身的设置更高时以其为准。',
  ],
  delivery: ['When a busy subagent reads a message from another agent.', '忙碌中的子智能体何时读到其他智能体的消息。'],
  readyTimeoutMs: ['For each try, in seconds.', '每次尝试的时限，单位为秒。'],
  maxWaitMs: ['In seconds. Then it fails, and its sender is told.', '单位为秒。超时后消息失败，并通知发送方。'],
  maxLetters: ['How many messages may wait for one recipient.', '每个收件方最多可积压的消息数。'],
  maxHops: ['Stops agents from answering each other for ever.', '防止智能体之间无休止地互相回复。'],
  prices: [
    'For a million tokens, in any one currency. Runs then show their cost and can have a cost budget.',
    '每百万 token 的价格，币种自定但需一致。填写后运行会显示费用，并可设置费用预算。',
  ],
})

export const t = phrases({
  failedTurns: ['Failed turns', '对话中断'],
  flows: ['Flows', '流程'],
  agents: ['Agents and messages', '智能体与消息'],
  costs: ['Costs', '费用'],
  continueDefault: ['Continue', '继续'],
  queue: ['In a turn of their own', '单独一轮'],
  steer: ['At the next step', '下一个步骤'],
  reset: ['Reset “{name}”', '将“{name}”恢复默认'],
  refused: ['Not saved: DSH refused the change.', '未保存：DSH 拒绝了这次修改。'],
  readOnly: ['These settings cannot be changed from this page.', '无法在此页面修改这些设置。'],
  unavailable: [
    'DSH offers no settings for Turnwise. Is the plugin enabled?',
    'DSH 没有提供 Turnwise 的设置。插件是否已启用？',
  ],
  whole: ['Not saved: enter a whole number from {min} to {max}.', '未保存：请输入 {min} 到 {max} 之间的整数。'],
  amount: ['Not saved: enter a price of 0 or more, such as 0.27.', '未保存：请输入不小于 0 的价格，例如 0.27。'],
  badPattern: ['Not saved: {reason}', '未保存：{reason}'],
  matchesAll: ['Not saved: this pattern matches every error.', '未保存：这条规则会匹配所有错误。'],
  listed: ['Not saved: it is in the list already.', '未保存：列表中已有此项。'],
  lowerTitle: ['Keep fewer runs?', '减少保留的运行数？'],
  lowerBody: [
    'Every finished run but the newest is deleted for good, with its results and files.|Finished runs older than the newest {count} are deleted for good, with their results and files.',
    '最新的 {count} 个运行之外，已结束的运行及其结果和文件都将被永久删除。',
  ],
  lower: ['Delete older runs', '删除较早的运行'],
  addFallback: ['Add a fallback model', '添加备用模型'],
  addPrice: ['Add a model’s price', '添加模型价格'],
  unknownModel: ['Not in DSH', 'DSH 中没有此模型'],
  addPattern: ['Add a pattern', '添加规则'],
  patternExample: ['Add a pattern, such as upstream.*timeout', '添加规则，例如 upstream.*timeout'],
  pattern: ['Pattern {number}', '规则 {number}'],
  earlier: ['Try {name} earlier', '将 {name} 上移'],
  remove: ['Remove {name}', '移除 {name}'],
  input: ['Input', '输入'],
  output: ['Output', '输出'],
  cached: ['Cached input', '缓存输入'],
  asInput: ['As input', '同输入'],
  priceOf: ['{part} price of {name}', '{name} 的{part}价格'],
  unpriced: ['Not saved until it has an input and an output price.', '填写输入和输出价格后才会保存。'],
})
