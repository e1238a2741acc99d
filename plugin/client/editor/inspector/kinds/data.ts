import { anyValue, choice, expression, names, pairs, plain, someSteps, template, toggle, words } from '../controls.tsx'

import { either, has, joined, type KindTable, lacks, line, TEXT_ONLY } from './spec.ts'

const MAY_BE_ABSENT: [string, string] = ['End a name with ? if it may be absent.', '可能不存在的名称请以 ? 结尾。']

export const DATA: KindTable<'exec' | 'fetch' | 'transform' | 'input' | 'output'> = {
  exec: {
    group: 'data',
    hint: ['Run a shell command or a program', '运行 shell 命令或程序'],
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
      {
        name: 'inherit',
        label: ['Credentials to pass on', '要传入的凭据变量'],
        control: names(),
        hint: [
          'A variable with KEY, PASSWORD, SECRET or TOKEN in its name is hidden unless it is named here.',
          '名称含 KEY、PASSWORD、SECRET 或 TOKEN 的环境变量，只有在此列出才会传给命令。',
        ],
        more: true,
      },
      {
        name: 'encoding',
        label: ['Encoding of its output', '输出的编码'],
        control: plain({ placeholder: 'utf-8' }),
        more: true,
      },
      { name: 'stdin', label: ['Standard input', '标准输入'], control: template({ mono: true }), more: true },
    ],
  },
  fetch: {
    group: 'data',
    hint: ['Fetch a URL or call an API', '请求网址或调用 API'],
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
      {
        name: 'save_to',
        label: ['Save the reply to a file', '将响应保存到文件'],
        control: line('{run.dir}/report.pdf'),
        hint: [
          'For a reply that is not text. The output has its path.',
          '适用于非文本响应，输出中的 path 即文件路径。',
        ],
        more: true,
      },
      {
        name: 'encoding',
        label: ['Encoding of the reply', '响应的编码'],
        control: plain({ placeholder: 'utf-8' }),
        more: true,
      },
    ],
  },
  transform: {
    group: 'data',
    hint: ['Make a value from other values', '用已有数据生成新数据'],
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
    summary: (step) => step.keys?.join(', '),
    fields: [
      either('keys', ['All inputs', '全部输入'], ['Only some', '仅部分'], ['']),
      { name: 'keys', label: ['Inputs', '输入'], control: names(true), when: has('keys'), hint: MAY_BE_ABSENT },
    ],
  },
  output: {
    group: 'data',
    hint: ["Set the run's output", '设置本次运行的输出'],
    summary: (step) => joined(step.from?.join(', '), step.pick?.join(', ')),
    fields: [
      {
        name: 'from',
        label: ['Merge the outputs of', '合并这些步骤的输出'],
        control: someSteps,
        hint: ['By default, the previous step.', '默认取上一步。'],
      },
      either('pick', ['All fields', '全部字段'], ['Only some', '仅部分'], ['']),
      { name: 'pick', label: ['Fields', '字段'], control: names(true), when: has('pick'), hint: MAY_BE_ABSENT },
    ],
  },
}
