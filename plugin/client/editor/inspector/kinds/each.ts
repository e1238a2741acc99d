import { kindLabel } from '../../../shared/index.ts'
import { expression } from '../controls.tsx'
import { InlineStep } from '../step-form.tsx'
import { joined, type KindSpec, SHARING } from './spec.ts'

export const EACH_STEP: KindSpec<'each'> = {
  group: 'logic',
  hint: ['Run one step for every item of a list', '对列表中的每一项执行一个步骤'],
  blank: { do: { kind: 'agent' } },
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
}
