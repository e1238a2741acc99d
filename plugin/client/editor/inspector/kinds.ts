// Every kind of step, as the palette, the cards and the inspector present it. A new kind or field is an entry here.
import type { Step } from '../../../protocol.generated.ts'
import { type Kind, kindLabel, type Pair, say, shortModel } from '../../shared/index.ts'
import { condition, describeCondition } from './condition.tsx'
import {
  anyValue,
  choice,
  count,
  expression,
  fleetMember,
  libraryFlow,
  type Mode,
  model,
  modes,
  names,
  pairs,
  plain,
  someSteps,
  template,
  toggle,
  words,
} from './controls.tsx'
import { type FieldSpec, shownOf, type Values, write } from './fields.tsx'
import { collect, lanes } from './parallel.tsx'
import { PROMPT_EXAMPLE, promptWithFiles } from './prompt.tsx'
import { namedSchemas, oneSchema } from './schema-editor.tsx'
import { InlineStep } from './step-form.tsx'

export const GROUPS = {
  session: ['Conversation', '对话'],
  logic: ['Control', '流程控制'],
  agents: ['Agents and sessions', '子智能体与会话'],
  data: ['Commands and data', '命令与数据'],
} satisfies Record<string, Pair>

type StepOf<K extends Kind> = Extract<Step, { kind: K }>

interface KindSpec<K extends Kind> {
  group: keyof typeof GROUPS
  hint: Pair
  /** What a new step starts with. */
  blank?: Partial<StepOf<K>>
  /** The fixed keys of its output. Absent if it has no output. */
  outputs?: string[]
  summary(step: StepOf<K>): string | undefined
  /** `mode` is a choice among the other fields. */
  fields: FieldSpec<(keyof StepOf<K> & string) | 'mode'>[]
}

const has = (name: string) => (values: Values) => values[name] !== undefined
const lacks = (name: string) => (values: Values) => values[name] === undefined
const joined = (...parts: unknown[]) => parts.filter(Boolean).join(' · ')

/** Two ways to fill in a step: without the field `name`, or with it and without its `rivals`. */
function either(name: string, without: Pair, withIt: Pair, blank: unknown, rivals: string[] = []): FieldSpec<'mode'> {
  const enter = (values: Values) =>
    write(
      rivals.reduce((rest, rival) => write(rest, rival, undefined), values),
      name,
      blank,
    )
  const ways: Mode[] = [
    { label: without, is: lacks(name), enter: (values) => write(values, name, undefined) },
    { label: withIt, is: has(name), enter },
  ]
  return { name: 'mode', label: withIt, control: modes(...ways) }
}

const line = (placeholder?: string) => template({ shape: 'line', mono: true, placeholder })
const task = template({ syntax: 'prompt', shape: 'tall', example: PROMPT_EXAMPLE })
const MODEL: Pair = ['Model', '模型']
const SESSIONS_MODEL: Pair = ["The session's model", '会话当前的模型']
const TEXT_ONLY = { untyped: true }

const SHARING: FieldSpec<'collect' | 'concurrency'>[] = [
  { name: 'collect', label: ['Go on when', '何时继续'], control: collect },
  { name: 'concurrency', label: ['At the same time', '同时运行数'], control: count('16'), more: true },
]

export const KINDS: { [K in Kind]: KindSpec<K> } = {
  prompt: {
    group: 'session',
    hint: ['Send a message and wait for the reply', '发送一条消息并等待回复'],
    outputs: ['text', 'toolErrors'],
    summary: (step) => step.text,
    fields: [
      { name: 'text', label: ['Prompt', '提示词'], control: promptWithFiles },
      { name: 'model', label: ['Model for this turn', '本轮使用的模型'], control: model(SESSIONS_MODEL) },
    ],
  },
  model: {
    group: 'session',
    hint: ['Switch the model for the turns that follow', '切换后续对话使用的模型'],
    summary: (step) => joined(step.model && shortModel(step.model), step.effort),
    fields: [{ name: 'model', label: MODEL, control: model(['Choose a model…', '请选择模型…']) }],
  },
  command: {
    group: 'session',
    hint: ['Run a DSH command, such as /compact', '运行 DSH 命令，如 /compact'],
    outputs: ['text'],
    summary: (step) => step.command,
    fields: [
      { name: 'command', label: ['Command', '命令'], control: template({ syntax: 'prompt', placeholder: '/compact' }) },
    ],
  },
  branch: {
    group: 'logic',
    hint: ['Take one of two ways, if or else', '按条件二选一'],
    blank: { if: { contains: '' } },
    summary: (step) => describeCondition(step.if),
    fields: [{ name: 'if', label: ['Condition', '条件'], control: condition() }],
  },
  loop: {
    group: 'logic',
    hint: ['Repeat until a condition holds', '重复执行，直到条件成立'],
    blank: { max: 3 },
    summary: (step) =>
      joined(describeCondition(step.until), step.max !== undefined && `${say(['at most', '最多'])} ${step.max}×`),
    fields: [
      { name: 'until', label: ['Leave when', '退出条件'], control: condition(['The rounds are used up', '轮数用完']) },
      {
        name: 'max',
        label: ['Most rounds', '最多轮数'],
        control: count('5'),
        hint: ['Link “again” back to the first step to repeat.', '把“再来一轮”连回要重复的第一步。'],
      },
    ],
  },
  checkpoint: {
    group: 'logic',
    hint: ['Wait for a person to approve or fill in a form', '等待人工确认或填写表单'],
    outputs: [],
    summary: (step) => step.note,
    fields: [
      { name: 'note', label: ['Question', '提示语'], control: template() },
      { name: 'show', label: ['Output to show', '要展示的内容'], control: template({ placeholder: '{last.text}' }) },
      { name: 'form', label: ['Fields to ask for', '需要填写的字段'], control: namedSchemas },
    ],
  },
  each: {
    group: 'logic',
    hint: ['Run one step for every item of a list', '对列表中的每一项执行一个步骤'],
    blank: { do: { kind: 'agent' } },
    outputs: ['results', 'failed'],
    summary: (step) => step.items && joined(step.items, step.do && kindLabel(step.do.kind)),
    fields: [
      {
        name: 'items',
        label: ['List', '列表'],
        control: expression('input.files'),
        hint: ['An expression. The step below reads {item}.', '一个表达式。下面的步骤用 {item} 读取当前项。'],
      },
      { name: 'do', label: ['For each item', '对每一项执行'], control: { View: InlineStep, nests: true } },
      ...SHARING,
    ],
  },
  call: {
    group: 'logic',
    hint: ['Run a flow from the library', '运行流程库中的另一个流程'],
    outputs: [],
    summary: (step) => step.flow,
    fields: [
      {
        name: 'flow',
        label: ['Flow', '流程'],
        control: libraryFlow,
        hint: ['Its id. Add @1.2.0 or @latest for a version.', '流程 ID。可加 @1.2.0 或 @latest 指定版本。'],
      },
      either('inputs', ["Pass on this run's inputs", '沿用本次运行的输入'], ['Set its inputs', '单独设置输入'], {}),
      { name: 'inputs', label: ['Inputs', '输入'], control: pairs({ keep: true }), when: has('inputs') },
    ],
  },
  fail: {
    group: 'logic',
    hint: ['End the run with an error', '以错误结束本次运行'],
    summary: (step) => step.message,
    fields: [{ name: 'message', label: ['Message', '错误信息'], control: template() }],
  },
  agent: {
    group: 'agents',
    hint: ['Give a task to a fresh subagent', '把任务交给一个新的子智能体'],
    outputs: ['output', 'data', 'verdict'],
    summary: (step) => step.text,
    fields: [
      { name: 'text', label: ['Task', '任务'], control: task },
      { name: 'model', label: MODEL, control: model(SESSIONS_MODEL) },
      either(
        'schema',
        ['Reply in free text', '自由文本回复'],
        ['Reply with data', '结构化回复'],
        { type: 'object', properties: {} },
        [],
      ),
      { name: 'schema', label: ['Shape of the data', '数据结构'], control: oneSchema, when: has('schema') },
      {
        name: 'repairs',
        label: ['Second chances for a wrong shape', '结构不符时的重答次数'],
        control: count(),
        when: has('schema'),
        more: true,
      },
      { name: 'persona', label: ['Persona', '角色设定'], control: template(), more: true },
      { ...either('tools', ['All tools', '全部工具'], ['Only some tools', '仅限部分工具'], []), more: true },
      {
        name: 'tools',
        label: ['Tools', '工具'],
        control: names(true),
        hint: ['With none, it is a plain model call.', '留空即为单纯的模型调用。'],
        when: has('tools'),
        more: true,
      },
      {
        name: 'context',
        label: ['Context', '上下文'],
        control: choice({
          lean: ['Only the task', '仅任务本身'],
          full: ["With the workspace's instructions and skills", '包含工作区指令和技能'],
        }),
        more: true,
      },
      {
        name: 'label',
        label: ['Name in the agent tree', '在智能体树中的名称'],
        control: template({ shape: 'line' }),
        half: true,
        more: true,
      },
      {
        name: 'max_tokens',
        label: ['Longest reply, in tokens', '回复 token 上限'],
        control: count(),
        half: true,
        more: true,
      },
      {
        name: 'verdict',
        label: ['Pass only on a positive review verdict', '仅在评审结论为通过时成功'],
        control: toggle,
        more: true,
      },
      {
        name: 'ticket',
        label: ['Kanban ticket under review', '被评审的看板工单'],
        control: line(),
        when: (values) => !!(values.verdict || values.ticket),
        more: true,
      },
    ],
  },
  fanout: {
    group: 'agents',
    hint: ['Give one task to several subagents in parallel', '把同一任务并行交给多个子智能体'],
    blank: { lanes: 3 },
    outputs: ['text', 'lanes'],
    summary: ({ text, lanes: all = 1 }) => text && joined(`${typeof all === 'number' ? all : all.length}×`, text),
    fields: [
      { name: 'text', label: ['Task', '任务'], control: task },
      { name: 'lanes', label: ['Lanes', '并行路数'], control: lanes },
      ...SHARING,
    ],
  },
  send: {
    group: 'agents',
    hint: ['Post a message to another session', '给另一个会话发消息'],
    summary: (step) => joined(step.to && `→ ${step.to}`, step.text),
    fields: [
      {
        name: 'to',
        label: ['To', '发送给'],
        control: fleetMember,
        hint: ['An alias in the fleet, or a session id.', '编队中的别名，或会话 ID。'],
      },
      { name: 'text', label: ['Message', '消息'], control: task },
      { name: 'create', label: ['Create that session if there is none', '会话不存在时自动创建'], control: toggle },
      {
        name: 'changes',
        label: ['List the files that this run changed', '附上本次运行改动的文件列表'],
        control: toggle,
      },
    ],
  },
  wait: {
    group: 'agents',
    hint: ["Wait for another session's reply", '等待另一个会话的回复'],
    outputs: ['text', 'state'],
    summary: (step) => joined(step.for, step.marker),
    fields: [
      {
        name: 'for',
        label: ['Wait for', '等待谁'],
        control: fleetMember,
        hint: ['An alias in the fleet, or a session id.', '编队中的别名，或会话 ID。'],
      },
      {
        name: 'marker',
        label: ['Marker', '标记'],
        control: plain({ mono: true }),
        hint: ['Wait for this text instead of the end of its turn.', '等到出现这段文本，而不是等它的一轮对话结束。'],
      },
    ],
  },
  exec: {
    group: 'data',
    hint: ['Run a shell command or a program', '运行 shell 命令或程序'],
    outputs: ['output', 'text', 'exitCode', 'stdout', 'stderr'],
    summary: (step) => step.command ?? [step.argv ?? []].flat().join(' '),
    fields: [
      either('argv', ['Shell command', 'Shell 命令'], ['Program and arguments', '程序与参数'], [''], ['command']),
      {
        name: 'command',
        label: ['Command', '命令'],
        control: template({ mono: true, placeholder: 'npm test' }),
        when: (values) => !values.argv || !!values.command,
      },
      { name: 'argv', label: ['Program, then each argument', '程序及各个参数'], control: words, when: has('argv') },
      { name: 'any_status', label: ['Succeed whatever the exit code', '无论退出码如何都算成功'], control: toggle },
      { name: 'cwd', label: ['Working folder', '工作目录'], control: line(), more: true },
      { name: 'env', label: ['Environment variables', '环境变量'], control: pairs(TEXT_ONLY), more: true },
      { name: 'stdin', label: ['Standard input', '标准输入'], control: template({ mono: true }), more: true },
    ],
  },
  fetch: {
    group: 'data',
    hint: ['Fetch a URL or call an API', '请求网址或调用 API'],
    outputs: ['body', 'json', 'status', 'ok'],
    summary: (step) => step.url && `${step.method ?? 'GET'} ${step.url}`,
    fields: [
      { name: 'url', label: ['URL', '网址'], control: line('https://') },
      {
        name: 'method',
        label: ['Method', '请求方法'],
        control: choice(
          Object.fromEntries(['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD'].map((verb) => [verb, [verb, verb]])),
        ),
      },
      {
        name: 'headers',
        label: ['Headers', '请求头'],
        control: pairs(TEXT_ONLY),
        hint: ['{secret.NAME} reads TURNWISE_SECRET_NAME.', '{secret.NAME} 会读取 TURNWISE_SECRET_NAME。'],
      },
      either('body', ['No body', '无请求体'], ['With a body', '带请求体'], {}),
      {
        name: 'body',
        label: ['Body', '请求体'],
        control: anyValue,
        hint: ['Text is sent as it is, anything else as JSON.', '文本原样发送，其他类型按 JSON 发送。'],
        when: has('body'),
      },
      {
        name: 'any_status',
        label: ['Succeed whatever the HTTP status', '无论 HTTP 状态码如何都算成功'],
        control: toggle,
      },
    ],
  },
  transform: {
    group: 'data',
    hint: ['Make a value from other values', '用已有数据生成新数据'],
    outputs: [],
    summary: (step) => step.expr ?? (Object.keys({ ...step.mappings, ...step.constants }).join(', ') || step.template),
    fields: [
      either('expr', ['Field by field', '逐个字段'], ['One expression', '单个表达式'], '', [
        'mappings',
        'constants',
        'template',
      ]),
      {
        name: 'expr',
        label: ['Expression', '表达式'],
        control: expression('last.json | map(attribute="id") | list'),
        when: has('expr'),
      },
      { name: 'mappings', label: ['Fields', '字段'], control: pairs(), when: lacks('expr') },
      {
        name: 'template',
        label: ['Text for the field “output”', '“output” 字段的文本'],
        control: template(),
        when: lacks('expr'),
      },
      {
        name: 'constants',
        label: ['Fields taken as written', '原样保留的字段'],
        control: pairs(),
        when: lacks('expr'),
        more: true,
      },
    ],
  },
  input: {
    group: 'data',
    hint: ["Pass on the run's inputs", '读取本次运行的输入'],
    outputs: [],
    summary: (step) => step.keys?.join(', '),
    fields: [
      either('keys', ['All inputs', '全部输入'], ['Only some', '仅部分'], ['']),
      { name: 'keys', label: ['Inputs', '输入'], control: names(true), when: has('keys') },
    ],
  },
  output: {
    group: 'data',
    hint: ["Set the run's output", '设置本次运行的输出'],
    outputs: [],
    summary: (step) => joined(step.from?.join(', '), step.pick?.join(', ')),
    fields: [
      {
        name: 'from',
        label: ['Merge the outputs of', '合并这些步骤的输出'],
        control: someSteps,
        hint: ['By default, the previous step.', '默认取上一步。'],
      },
      either('pick', ['All fields', '全部字段'], ['Only some', '仅部分'], ['']),
      { name: 'pick', label: ['Fields', '字段'], control: names(true), when: has('pick') },
    ],
  },
}

export const ALL_KINDS = Object.keys(KINDS) as Kind[]

export const blankStep = (kind: Kind): Step => ({ kind, ...KINDS[kind].blank }) as Step

export const fieldsOf = (step: Step): FieldSpec[] => shownOf(KINDS[step.kind].fields, step)

export const summaryOf = <K extends Kind>(step: StepOf<K> & { kind: K }): string =>
  KINDS[step.kind as K].summary(step) ?? ''
