import { fleetMember, toggle } from '../controls.tsx'
import { joined, type KindSpec, task } from './spec.ts'

export const SEND_STEP: KindSpec<'send'> = {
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
}
