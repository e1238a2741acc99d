import { template } from '../controls.tsx'
import type { KindSpec } from './spec.ts'

export const FAIL_STEP: KindSpec<'fail'> = {
  group: 'logic',
  hint: ['End the run with an error', '以错误结束本次运行'],
  summary: (step) => step.message,
  fields: [{ name: 'message', label: ['Message', '错误信息'], control: template() }],
}
