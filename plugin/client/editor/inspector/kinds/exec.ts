import { names, pairs, plain, template, toggle, words } from '../controls.tsx'
import { oneSchema } from '../schema-editor.tsx'
import { either, has, type KindSpec, line, TEXT_ONLY } from './spec.ts'

export const EXEC_STEP: KindSpec<'exec'> = {
  group: 'data',
  hint: ['Run a shell command or a program', '运行 shell 命令或程序'],
  summary: (step) => step.command ?? [step.argv ?? []].flat().join(' '),
  fields: [
    either(
      'argv',
      ['Shell command', 'Shell 命令'],
      ['Program and arguments', '程序与参数'],
      [''],
      ['command', 'shell'],
    ),
    {
      name: 'command',
      label: ['Command', '命令'],
      control: template({ mono: true, placeholder: 'npm test' }),
      when: (values) => !values.argv || !!values.command,
    },
    { name: 'argv', label: ['Program, then each argument', '程序及各个参数'], control: words, when: has('argv') },
    { name: 'any_status', label: ['Succeed whatever the exit code', '无论退出码如何都算成功'], control: toggle },
    {
      name: 'shell',
      label: ['Run it with', '解释器'],
      control: plain({ placeholder: 'bash' }),
      hint: ['Such as python3 or node.', '例如 python3 或 node。'],
      when: (values) => !values.argv || !!values.shell,
      more: true,
    },
    {
      ...either('schema', ['It prints text', '输出文本'], ['It prints JSON data', '输出 JSON 数据'], {
        type: 'object',
        properties: {},
      }),
      more: true,
    },
    { name: 'schema', label: ['Shape of the data', '数据结构'], control: oneSchema, when: has('schema'), more: true },
    {
      name: 'runs_on',
      label: ['Queue of workers', '工作机队列'],
      control: line(),
      hint: ['A worker that listens on this queue runs the command.', '由监听此队列的工作机运行命令。'],
      more: true,
    },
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
}
