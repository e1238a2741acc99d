// Every kind of step, as the palette, the cards and the inspector present it. A new kind or field is a table entry.
import type { Step } from '../../../../protocol.generated.ts'
import type { Kind } from '../../../shared/index.ts'
import { type FieldSpec, shownOf } from '../fields.tsx'
import { AGENTS } from './agents.ts'
import { DATA } from './data.ts'
import { LOGIC } from './logic.ts'
import { SESSION } from './session.ts'
import type { KindTable, StepOf } from './spec.ts'

export { GROUPS } from './spec.ts'

export const KINDS: KindTable<Kind> = { ...SESSION, ...LOGIC, ...AGENTS, ...DATA }

export const ALL_KINDS = Object.keys(KINDS) as Kind[]

export const blankStep = (kind: Kind): Step => ({ kind, ...KINDS[kind].blank }) as Step

export const fieldsOf = (step: Step): FieldSpec[] => shownOf(KINDS[step.kind].fields, step)

export const summaryOf = <K extends Kind>(step: StepOf<K> & { kind: K }): string =>
  KINDS[step.kind as K].summary(step) ?? ''
