import { template } from '../controls.tsx'
import type { KindSpec } from './spec.ts'

export const COMMAND_STEP: KindSpec<'command'> = {
  group: 'session',
  hint: ['Run a DSH command, such as /compact', '运行 DSH 命令，如 /compact'],
  summary: (step) => step.command,
  fields: [
    { name: 'command', label: ['Command', '命令'], control: template({ syntax: 'prompt', placeholder: '/compact' }) },
  ],
}
