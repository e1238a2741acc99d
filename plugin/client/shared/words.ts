// Words that several features use.
import { language, strings } from 'dsh-turnwise/client'
import type { Fault, Port, RunState, Step, VisitState } from '../../protocol.generated.ts'

export type Kind = Step['kind']

export type Pair = readonly [en: string, zh: string]

export const say = (pair: Pair): string => pair[language() === 'zh' ? 1 : 0]

/** Like `strings`, from one table that has both languages side by side. */
export function phrases<Key extends string>(table: Record<Key, Pair>) {
  const side = (index: 0 | 1) =>
    Object.fromEntries(Object.entries<Pair>(table).map(([key, pair]) => [key, pair[index]])) as Record<Key, string>
  return strings(side(0), side(1))
}

export const common = phrases({
  add: ['Add', '添加'],
  cancel: ['Cancel', '取消'],
  close: ['Close', '关闭'],
  copied: ['Copied', '已复制'],
  copy: ['Copy', '复制'],
  delete: ['Delete', '删除'],
  download: ['Download', '下载'],
  loading: ['Loading…', '加载中…'],
  more: ['More', '更多'],
  pause: ['Pause', '暂停'],
  remove: ['Remove', '移除'],
  resume: ['Resume', '继续运行'],
  retry: ['Retry', '重试'],
  save: ['Save', '保存'],
  search: ['Search', '搜索'],
  start: ['Start', '开始'],
  stop: ['Stop', '停止'],
})

export const stateLabel = phrases<RunState | VisitState>({
  queued: ['Queued', '排队中'],
  running: ['Running', '运行中'],
  waiting: ['Waiting', '等待中'],
  paused: ['Paused', '已暂停'],
  done: ['Done', '已完成'],
  error: ['Failed', '失败'],
  stopped: ['Stopped', '已停止'],
  interrupted: ['Interrupted', '已中断'],
  failed: ['Failed', '失败'],
  cancelled: ['Cancelled', '已取消'],
})

const KINDS: Record<Kind, Pair> = {
  prompt: ['Prompt', '提示词'],
  model: ['Model', '切换模型'],
  command: ['Slash command', '斜杠命令'],
  branch: ['Branch', '分支'],
  loop: ['Loop', '循环'],
  fail: ['Fail', '报错结束'],
  checkpoint: ['Checkpoint', '检查点'],
  fanout: ['Fan-out', '并行分发'],
  send: ['Send', '发送消息'],
  wait: ['Wait', '等待回复'],
  sleep: ['Sleep', '休眠'],
  input: ['Input', '输入'],
  output: ['Output', '输出'],
  exec: ['Shell', '终端命令'],
  fetch: ['HTTP request', 'HTTP 请求'],
  read: ['Read file', '读取文件'],
  write: ['Write file', '写入文件'],
  transform: ['Transform', '数据转换'],
  agent: ['Agent', '子智能体'],
  call: ['Call flow', '调用流程'],
  each: ['For each', '逐项处理'],
}

export const kindLabel = (kind: string): string => (Object.hasOwn(KINDS, kind) ? say(KINDS[kind as Kind]) : kind)

export const portLabel = phrases<Port>({
  next: ['next', '下一步'],
  // biome-ignore lint/suspicious/noThenProperty: the port's name in the file format
  then: ['yes', '是'],
  else: ['no', '否'],
  again: ['again', '再来一轮'],
  exit: ['exit', '退出'],
  exhausted: ['gave up', '次数用尽'],
  reject: ['rejected', '被拒绝'],
  error: ['error', '出错时'],
})

const HEADLINES: Record<string, Pair | undefined> = {
  'alias-taken': ['That alias is taken', '该别名已被占用'],
  'already-answered': ['This checkpoint was already answered', '该检查点已被答复'],
  budget: ['The budget is used up', '预算已用完'],
  conflict: ['It was changed somewhere else', '内容已在别处被修改'],
  'connection-lost': ['The connection to DSH is lost. Reconnecting…', '与 DSH 的连接已断开，正在重连…'],
  'engine-unavailable': ['The Turnwise engine is not running', 'Turnwise 引擎未运行'],
  interrupted: ['A step was interrupted', '有步骤被中断'],
  'invalid-flow': ['The flow has problems', '流程存在问题'],
  'invalid-input': ['An input is not valid', '输入不合法'],
  'no-decision': ['The judge gave no clear answer', '模型没有给出明确判断'],
  'no-turn': ['The session did not begin a turn', '会话没有开始新一轮对话'],
  'not-found': ['Not found', '未找到'],
  rejected: ['The checkpoint was rejected', '检查点被拒绝'],
  'run-active': ['The flow is running', '流程正在运行'],
  'sandbox-unavailable': ['The sandbox is not available', '沙箱不可用'],
  'exit-status': ['The command failed', '命令执行失败'],
  'spawn-failed': ['The command could not start', '命令无法启动'],
  'http-status': ['The server refused the request', '服务器返回了错误'],
  'fetch-failed': ['The request got no answer', '请求没有得到响应'],
  'turn-error': ['The model request failed', '模型请求失败'],
  'quorum-missed': ['Too few items or lanes succeeded', '成功的条目或分支不足'],
  'invalid-data': ['The reply does not meet the schema', '回复不符合指定的结构'],
  'unpriced-model': ['A model has no price', '有模型尚未设置价格'],
  'review-failed': ['The review did not pass', '评审未通过'],
  'missing-value': ['A placeholder has no value', '有占位符没有值'],
  'ambiguous-value': ['Parallel steps gave different values', '并行步骤给出了不同的值'],
  'loop-exhausted': ['The loop used up its rounds', '循环次数已用完，条件仍未满足'],
  'missing-secret': ['A secret is not available', '密钥不可用'],
  'expression-failed': ['An expression failed', '表达式求值失败'],
  'expression-too-slow': ['An expression took too long', '表达式求值耗时过长'],
  'pattern-too-slow': ['A pattern took too long', '正则表达式匹配耗时过长'],
  failed: ['The flow ended with an error', '流程以错误结束'],
  stopped: ['The run was stopped', '运行已被停止'],
  'turn-stopped': ['A turn was stopped', '有一轮对话被停止'],
  'secrets-not-allowed': ['Allow secrets on the flow’s page first', '请先在流程页面中允许读取密钥'],
  paused: ['The run is paused', '运行已暂停'],
  account: ['The API key or the balance needs attention', 'API 密钥无效或余额不足'],
  'model-unavailable': ['That model is not available', '该模型不可用'],
  'no-target': ['There is no such session', '找不到目标会话'],
  'not-a-list': ['The items are not a list', '表达式的结果不是列表'],
  'unknown-flow': ['The library has no such flow', '流程库中没有该流程'],
  'unknown-command': ['DSH has no such command', 'DSH 没有这个命令'],
  'empty-prompt': ['The prompt is blank', '提示词为空'],
  'bad-attachment': ['An attachment cannot be read', '无法读取附件'],
  'step-budget': ['The run made too many steps', '运行的步数超过上限'],
  'turn-budget': ['A step called the model too often', '步骤调用模型的次数超过上限'],
  'flow-in-use': ['Another flow calls this one', '有其他流程在调用此流程'],
  'too-large': ['It is too large', '内容过大'],
  'disk-full': ['The disk is full', '磁盘已满'],
  timeout: ['It took too long', '已超时'],
}

/** A short line in the user's language. The engine's own message holds the details. */
export const faultHeadline = (fault: Fault): string =>
  say((Object.hasOwn(HEADLINES, fault.code) && HEADLINES[fault.code]) || ['Something went wrong', '出错了'])

/** The engine's message on one line. It is in English, so in Chinese the headline goes before it. */
export const faultLine = (fault: Fault): string =>
  language() === 'zh' ? `${faultHeadline(fault)}：${fault.message}` : fault.message
