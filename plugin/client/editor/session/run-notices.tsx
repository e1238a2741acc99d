// What a run needs from a person, or has to tell them.
import type { ReactNode } from 'react'
import type { Run, VisitView } from '../../../protocol.generated.ts'
import { Button, FaultNotice, Notice, Part } from '../../shared/index.ts'
import { t } from '../words.ts'

interface RunNoticesProps {
  run: Run
  visits: VisitView[]
  onReveal(step: string): void
  onRaiseBudget(): void
}

export function RunNotices({ run, visits, onReveal, onRaiseBudget }: RunNoticesProps): ReactNode {
  const { reason, state } = run
  const culprit = visits.find(({ id }) => id === run.culprit)
  const remedy =
    reason?.code === 'budget' ? (
      <Button small onClick={onRaiseBudget}>
        {t('raiseBudget')}
      </Button>
    ) : (
      culprit && (
        <Button small onClick={() => onReveal(culprit.step)}>
          {t('showStep')}
        </Button>
      )
    )
  return (
    <>
      {run.dry && <Notice tone="accent">{t('rehearsal')}</Notice>}
      {reason && (state === 'error' || state === 'paused') && (
        <FaultNotice fault={reason} tone={state === 'error' ? 'bad' : 'warn'} actions={remedy} />
      )}
      {run.checkpoints.length + run.questions.length > 0 && <Part name="Attention" run={run} />}
    </>
  )
}
