// What a run needs from a person, or has to tell them.
import type { ReactNode } from 'react'
import type { Run, VisitView } from '../../../protocol.generated.ts'
import { Button, FaultNotice, Notice, Part, said } from '../../shared/index.ts'
import { t } from '../words.ts'
import type { Gap } from './live-edits.ts'

interface RunNoticesProps {
  run: Run
  visits: VisitView[]
  gap?: Gap
  onApply(): unknown
  onReveal(step: string): void
  onRaiseBudget(): void
}

function GapNotice({ gap, onApply }: { gap: Gap; onApply(): unknown }): ReactNode {
  const apply = (
    <Button small onClick={onApply}>
      {t('apply')}
    </Button>
  )
  if (gap === 'typing')
    return (
      <Notice tone="accent" actions={apply}>
        {t('appliesOnClosing')}
      </Notice>
    )
  return (
    <Notice tone="warn" title={t('notApplied')} actions={apply}>
      {gap !== 'other' && said(gap)}
    </Notice>
  )
}

export function RunNotices({ run, visits, gap, onApply, onReveal, onRaiseBudget }: RunNoticesProps): ReactNode {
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
      {gap && <GapNotice gap={gap} onApply={onApply} />}
      {run.dry && <Notice tone="accent">{t('rehearsal')}</Notice>}
      {reason && (state === 'error' || state === 'paused') && (
        <FaultNotice fault={reason} tone={state === 'error' ? 'bad' : 'warn'} actions={remedy} />
      )}
      {run.checkpoints.length + run.questions.length > 0 && <Part name="Attention" run={run} />}
    </>
  )
}
