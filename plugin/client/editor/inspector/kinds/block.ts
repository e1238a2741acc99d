import type { KindSpec } from './spec.ts'

export const BLOCK_STEP: KindSpec<'block'> = {
  group: 'logic',
  hint: ['Run several steps as one', '把多个步骤作为一个步骤执行'],
  blank: { steps: { exec: { kind: 'exec' } } },
  summary: (step) => Object.keys(step.steps ?? {}).join(', '),
  fields: [],
}
