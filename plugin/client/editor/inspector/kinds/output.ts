import { names, someSteps } from '../controls.tsx'
import { either, has, joined, type KindSpec, MAY_BE_ABSENT } from './spec.ts'

export const OUTPUT_STEP: KindSpec<'output'> = {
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
}
