import { fleetMember, plain, toggle } from '../controls.tsx'
import { joined, type KindSpec } from './spec.ts'

export const WAIT_STEP: KindSpec<'wait'> = {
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
}
