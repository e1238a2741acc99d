import type { Flow, Run, RunState, Visit } from '../../protocol.generated.ts'
import { wordsOf } from '../library/shipped.ts'
import { failedItemsOf } from '../shared/index.ts'
import { t } from './words.ts'

export const UNFINISHED: RunState[] = ['queued', 'running', 'waiting', 'paused']
export const FINISHED: RunState[] = ['done', 'error', 'stopped']

export const isOver = (run: Run): boolean => FINISHED.includes(run.state)
export const flowName = (run: Run): string => wordsOf(run.flow).name || run.flow.id || t('untitled')
export const stepName = (flow: Flow | undefined, step: string): string => flow?.steps?.[step]?.title || step
export const visitName = (flow: Flow | undefined, { step, ending }: Visit): string =>
  ending ? flow?.[ending]?.title || t(ending) : stepName(flow, step)
export const hasFailed = (visit: Visit): boolean => visit.state === 'failed' || failedItemsOf(visit) > 0

export const revisionLabel = (revision = 0): string => (revision ? t('revision', { n: revision }) : t('original'))
