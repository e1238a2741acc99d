import { call } from 'dsh-turnwise/client'
import { type ReactNode, useState } from 'react'
import type { Budget, Run } from '../../protocol.generated.ts'
import { Confirm } from './dialog.tsx'
import { formatCost, formatDuration } from './format.tsx'
import { Field, Input, NumberInput } from './inputs.tsx'
import { useSnapshot } from './snapshot.ts'
import { common, phrases } from './words.ts'

const t = phrases({
  title: ['Raise the budget', '提高预算'],
  tokens: ['Tokens', 'Token 数'],
  cost: ['Cost', '费用'],
  time: ['Working time', '工作时长'],
  used: ['Used so far: {used}', '已用：{used}'],
})

interface BudgetFieldsProps {
  budget: Budget
  onChange(budget: Budget): void
  /** Show what this run has used. */
  run?: Run
}

export function BudgetFields({ budget, onChange, run }: BudgetFieldsProps): ReactNode {
  const change = (part: Budget) => onChange({ ...budget, ...part })
  return (
    <>
      <Field label={t('tokens')} hint={run && t('used', { used: run.usage.tokens })}>
        <NumberInput min={1} step={1} value={budget.tokens} onChange={(next) => change({ tokens: next })} />
      </Field>
      <Field label={t('cost')} hint={run && t('used', { used: formatCost(run.usage.cost ?? 0) })}>
        <NumberInput min={0} value={budget.cost} onChange={(next) => change({ cost: next })} />
      </Field>
      <Field label={t('time')} hint={run && t('used', { used: formatDuration(run.workedMs) })}>
        <Input placeholder="30m" value={budget.time ?? ''} onChange={(next) => change({ time: next || undefined })} />
      </Field>
    </>
  )
}

/** Resumes a run that its budget paused, under higher limits. */
export function BudgetDialog({ run, onClose }: { run: Run; onClose(): void }): ReactNode {
  const proposed = useSnapshot('run.raisedBudget', { id: run.id })
  const [edited, setBudget] = useState<Budget>()
  if (!proposed.value && !proposed.error) return null
  const budget = edited ?? proposed.value ?? run.budget
  return (
    <Confirm
      title={t('title')}
      action={common('resume')}
      onClose={onClose}
      onConfirm={() => call('run.resume', { id: run.id, budget })}
    >
      <BudgetFields budget={budget} onChange={setBudget} run={run} />
    </Confirm>
  )
}
