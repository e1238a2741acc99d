import { condition, describeCondition } from '../condition.tsx'
import type { KindSpec } from './spec.ts'

export const BRANCH_STEP: KindSpec<'branch'> = {
  group: 'logic',
  hint: ['Take one of two ways, if or else', '按条件二选一'],
  blank: { if: { contains: '' } },
  summary: (step) => describeCondition(step.if),
  fields: [{ name: 'if', label: ['Condition', '条件'], control: condition() }],
}
