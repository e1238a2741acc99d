import { limits } from '../../../../protocol.generated.ts'
import { choice, count, fleetMember, model, names, plain, template, toggle } from '../controls.tsx'
import { lanes } from '../parallel.tsx'
import { oneSchema } from '../schema-editor.tsx'

import { either, has, joined, type KindTable, line, MODEL, SESSIONS_MODEL, SHARING, task } from './spec.ts'

export const AGENTS: KindTable<'agent' | 'fanout' | 'send' | 'wait'> = {
  agent: {
    group: 'agents',
    hint: ['Give a task to a fresh subagent', '把任务交给一个新的子智能体'],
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
        control: count(limits.defaultRepairs),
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
      {
        name: 'anywhere',
        label: ['Count it in the middle of a line too', '出现在行中也算'],
        control: toggle,
        when: ({ marker }) => marker !== undefined,
      },
    ],
  },
}
