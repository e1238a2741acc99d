import { call } from 'dsh-turnwise/client'
import { type ReactNode, useState } from 'react'
import type { Budget, Run } from '../../protocol.generated.ts'
import { Confirm } from './dialog.tsx'
import { formatCost, formatDuration, millisOf } from './format.tsx'
import { Field, Input, NumberInput } from './inputs.tsx'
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

/** Doubles the limits that stopped the run. What a batch has spent is not known here, so all of its limits double. */
function raised({ budget, usage, workedMs, batch }: Run): Budget {
  const doubled = (limit: number | undefined, used = 0) =>
    limit !== undefined && (batch || used >= limit) ? 2 * Math.max(limit, used) : undefined
  const time = doubled(millisOf(budget.time ?? ''), workedMs)
  return {
    tokens: doubled(budget.tokens, usage.tokens) ?? budget.tokens,
    cost: doubled(budget.cost, usage.cost) ?? budget.cost,
    time: time ? `${Math.ceil(time / 60_000)}m` : budget.time,
  }
}

/** Resumes a run that its budget paused, under higher limits. */
export function BudgetDialog({ run, onClose }: { run: Run; onClose(): void }): ReactNode {
  const [budget, setBudget] = useState(() => raised(run))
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
