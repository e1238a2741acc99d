import { names } from '../controls.tsx'
import { either, has, type KindSpec, MAY_BE_ABSENT } from './spec.ts'

export const INPUT_STEP: KindSpec<'input'> = {
  group: 'data',
  hint: ["Pass on the run's inputs", '读取本次运行的输入'],
  summary: (step) => step.keys?.join(', '),
  fields: [
    either('keys', ['All inputs', '全部输入'], ['Only some', '仅部分'], ['']),
    { name: 'keys', label: ['Inputs', '输入'], control: names(true), when: has('keys'), hint: MAY_BE_ABSENT },
  ],
}
