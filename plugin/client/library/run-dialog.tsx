import { useState } from 'react'
import type { EntryView, Rehearsal } from '../../protocol.generated.ts'
import { folderOf } from '../panel/workspace.ts'
import {
  attempt,
  Confirm,
  call,
  isObject,
  navigate,
  SchemaForm,
  Segmented,
  Switch,
  useBudgetForm,
  useCurrentSession,
  useLive,
  useSchemaForm,
} from '../shared/index.ts'
import { hasDraft, referenceTo } from './entries.ts'
import { RehearsalFields } from './rehearsal-fields.tsx'
import { wordsOf } from './shipped.ts'
import { css } from './style.ts'
import { t } from './words.ts'

const MODES = ['forReal', 'rehearse'] as const

export function RunDialog({ view, from, onClose }: { view: EntryView; from?: string; onClose(): void }) {
  const { flow } = view.document
  const caller = useCurrentSession()
  const folder = folderOf(caller)
  const target = { reference: referenceTo(view) }
  const wanted = useLive('flow.inputs', { target, cwd: folder, from })
  const takesSession = useLive('flow.takesSession', { target, cwd: folder }).value
  const form = useSchemaForm(wanted.value ?? flow?.inputs)
  const [mode, setMode] = useState<(typeof MODES)[number]>('forReal')
  const [inSession, setInSession] = useState(false)
  const budget = useBudgetForm(flow?.budget ?? {})
  const [rehearsal, setRehearsal] = useState<Rehearsal>({})
  const dry = mode === 'rehearse'

  /** A past run also lends its inputs. */
  function rehearseWith(next: Rehearsal): void {
    setRehearsal(next)
    if (!next.fromRun || next.fromRun === rehearsal.fromRun) return
    attempt(call('run.data', { id: next.fromRun }).then(({ input }) => isObject(input) && form.setValues(input)))
  }

  async function start(): Promise<boolean> {
    const inputs = form.read()
    const limits = dry ? {} : budget.read()
    if (!inputs || !limits) return false
    const [run] = await call('run.start', {
      target,
      inputs: [inputs],
      origin: 'page',
      caller,
      from,
      ...(dry ? { rehearsal } : { inSession, ...limits }),
    })
    if (run) navigate.run(run.id)
    return true
  }

  if (!wanted.value && !wanted.error) return null
  const where = [
    !view.entry.file && `v${view.version}`,
    hasDraft(view.entry) && view.version === view.entry.latest && t('draft'),
    from && t('startsAt', { step: from }),
    folder && t('worksIn', { folder }),
  ]
  return (
    <Confirm
      title={t('runFlow', { name: wordsOf(view.entry).name })}
      action={t(dry ? 'rehearse' : 'run')}
      css={css}
      onConfirm={start}
      onClose={onClose}
    >
      {Object.keys(form.schemas).length > 0 && <SchemaForm form={form} />}
      <Segmented
        label={t('how')}
        options={MODES.map((value) => ({ value, label: t(value) }))}
        value={mode}
        onChange={setMode}
      />
      {dry ? (
        <RehearsalFields id={view.entry.id} flow={flow} value={rehearsal} onChange={rehearseWith} />
      ) : (
        <>
          {caller && takesSession && <Switch label={t('inSession')} checked={inSession} onChange={setInSession} />}
          <details className="tw-library-fold" open={Object.keys(flow?.budget ?? {}).length > 0}>
            <summary>{t('budget')}</summary>
            <p className="tw-small tw-faint">{t('budgetHint')}</p>
            <div>{budget.fields}</div>
          </details>
        </>
      )}
      <p className="tw-small tw-faint">{where.filter(Boolean).join(' · ')}</p>
    </Confirm>
  )
}
