import { call } from 'dsh-turnwise/client'
import { type ReactNode, useState } from 'react'
import type { Budget, Limit, Run } from '../../protocol.generated.ts'
import { Confirm } from './dialog.tsx'
import { formatCost, formatDuration, numberIn } from './format.tsx'
import { Field, Input } from './inputs.tsx'
import { NewInputs, useSchemaForm } from './schema-form.tsx'
import { useSnapshot } from './snapshot.ts'
import { common, phrases } from './words.ts'

const t = phrases({
  title: ['Raise the budget', '提高预算'],
  tokens: ['Tokens', 'Token 数'],
  cost: ['Cost', '费用'],
  time: ['Working minutes', '工作时长（分钟）'],
  used: ['Used so far: {used}', '已用：{used}'],
  none: ['No limit', '不限'],
  whole: ['Enter a whole number above 0, or nothing for no limit.', '请输入大于 0 的整数，留空表示不限。'],
  positive: ['Enter a number above 0, or nothing for no limit.', '请输入大于 0 的数字，留空表示不限。'],
})

const LIMITS: Limit[] = ['tokens', 'cost', 'time']
const MINUTE = 60_000

/** Undefined if the text is no such limit. */
function limitIn(limit: Limit, text: string): Budget | undefined {
  const amount = numberIn(text)
  const whole = limit === 'time' ? Math.ceil(amount * MINUTE) : amount
  if (!(amount > 0) || !(limit === 'cost' ? Number.isFinite(amount) : Number.isSafeInteger(whole))) return undefined
  return limit === 'time' ? { time: `${whole}ms` } : { [limit]: amount }
}

interface BudgetForm {
  fields: ReactNode
  /** The limits to set and those that were cleared; or, if one is not valid, nothing, and the form shows which. */
  read(): { budget: Budget; lift: Limit[] } | undefined
}

/** With a `run`, each field also shows what that has used. */
export function useBudgetForm(initial: Budget, run?: Run): BudgetForm {
  const [typed, setTyped] = useState<Partial<Record<Limit, string>>>({})
  const millis = useSnapshot('span.read', initial.time ? { span: initial.time } : null).value
  const shown = { ...initial, time: millis && Number((millis / MINUTE).toPrecision(4)) }
  const used = run && {
    tokens: run.usage.tokens,
    cost: formatCost(run.usage.cost ?? 0),
    time: formatDuration(run.workedMs),
  }
  const isWrong = (limit: Limit): boolean => !!typed[limit]?.trim() && !limitIn(limit, typed[limit])

  function read(): ReturnType<BudgetForm['read']> {
    if (LIMITS.some(isWrong)) return undefined
    const budget = { ...initial }
    const lift: Limit[] = []
    for (const limit of LIMITS) {
      const text = typed[limit]
      if (text === undefined) continue
      delete budget[limit]
      Object.assign(budget, limitIn(limit, text))
      if (!text.trim() && initial[limit] !== undefined) lift.push(limit)
    }
    return { budget, lift }
  }

  const fields = LIMITS.map((limit) => (
    <Field
      key={limit}
      label={t(limit)}
      hint={used && t('used', { used: used[limit] })}
      error={isWrong(limit) && t(limit === 'tokens' ? 'whole' : 'positive')}
    >
      <Input
        inputMode="decimal"
        placeholder={t('none')}
        value={typed[limit] ?? String(shown[limit] ?? '')}
        onChange={(text) => setTyped({ ...typed, [limit]: text })}
      />
    </Field>
  ))
  return { fields, read }
}

/** Resumes a run that its budget paused, under higher limits. */
export function BudgetDialog({ run, onClose }: { run: Run; onClose(): void }): ReactNode {
  const { id } = run
  const proposed = useSnapshot('run.raisedBudget', { id })
  const limits = useBudgetForm(proposed.value ?? run.budget, run)
  const newInputs = useSchemaForm(useSnapshot('run.inputs', { id }).value)
  if (!proposed.value && !proposed.error) return null

  function resume(): unknown {
    const raised = limits.read()
    const inputs = newInputs.read()
    return raised && inputs ? call('run.resume', { id, ...raised, inputs }) : false
  }

  return (
    <Confirm title={t('title')} action={common('resume')} onClose={onClose} onConfirm={resume}>
      {limits.fields}
      <NewInputs form={newInputs} />
    </Confirm>
  )
}
