import { limits } from '../../../../protocol.generated.ts'
import { say } from '../../../shared/index.ts'
import { condition, describeCondition } from '../condition.tsx'
import { count } from '../controls.tsx'
import { orPlaceholder } from '../templated.tsx'
import { joined, type KindSpec } from './spec.ts'

export const LOOP_STEP: KindSpec<'loop'> = {
  group: 'logic',
  hint: ['Repeat until a condition holds', '重复执行，直到条件成立'],
  blank: { max: 3 },
  summary: (step) =>
    joined(describeCondition(step.until), step.max !== undefined && `${say(['at most', '最多'])} ${step.max}×`),
  fields: [
    { name: 'until', label: ['Leave when', '退出条件'], control: condition(['The rounds are used up', '轮数用完']) },
    {
      name: 'max',
      label: ['Most rounds', '最多轮数'],
      control: orPlaceholder(count(limits.defaultLoopMax)),
      hint: ['Link “again” back to the first step to repeat.', '把“再来一轮”连回要重复的第一步。'],
    },
  ],
}
