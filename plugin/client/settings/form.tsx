// DSH's settings document, and the rows that edit it.
import { RotateCcw } from 'lucide-react'
import { type ComponentProps, type ReactNode, useCallback, useEffect, useId, useState } from 'react'
import { defaultSettings, type Settings } from '../../protocol.generated.ts'
import { call, classes, IconButton, Input, type Store, said, toFault, withoutKey } from '../shared/index.ts'
import { hint, label, t } from './words.ts'

interface Snapshot {
  status: string
  value?: Settings
  writable: boolean
}

export interface ConfigForm extends Store<Snapshot> {
  /** These answer false when DSH refuses. */
  set(name: string, value: unknown): Promise<boolean>
  unset(name: string): Promise<boolean>
}

declare module '../shell/dsh.ts' {
  interface Services {
    configForms: { get(row: string): ConfigForm }
  }
}

export interface Setting<Value> {
  name: keyof Settings
  value: Value
  /** Saves what `change` makes of the latest value. It rejects with words for the user. */
  save(change: (latest: Value) => Value): Promise<void>
  /** Present while the value is not the default. */
  reset?(): Promise<void>
}

let writes: Promise<unknown> = Promise.resolve()

/** One write at a time, so that quick edits to a list build on each other. */
function write(send: () => Promise<boolean>): Promise<void> {
  const written = writes.then(async () => {
    if (!(await send())) throw new Error(t('refused'))
  })
  writes = written.catch(() => {})
  return written
}

export function settingOf<Name extends keyof Settings>(
  form: ConfigForm,
  all: Settings,
  name: Name,
): Setting<Settings[Name]> {
  const standard = defaultSettings[name]
  // A list that is empty by default is reset by removing its entries.
  const startsEmpty = Array.isArray(standard) && standard.length === 0
  const changed = !startsEmpty && JSON.stringify(standard) !== JSON.stringify(all[name])
  return {
    name,
    value: all[name],
    save: (change) => write(() => form.set(name, change((form.getSnapshot().value ?? all)[name]))),
    reset: changed ? () => write(() => form.unset(name)) : undefined,
  }
}

/** Rejects, in the engine's words, if it cannot read these. */
export const check = (changed: Partial<Settings>): Promise<unknown> =>
  call('settings.check', { settings: { ...defaultSettings, ...changed } })

/**
 * Runs an edit, shows in its row why it failed, and answers whether it worked. A refusal stays until an edit of the
 * same `field` works.
 */
export type Try = (edit: () => unknown, field?: string) => Promise<boolean>

interface RowProps {
  setting: Pick<Setting<unknown>, 'name' | 'reset'>
  /** The control goes below the label, at full width. */
  wide?: boolean
  children(run: Try): ReactNode
}

export function Row({ setting: { name, reset }, wide, children }: RowProps): ReactNode {
  const id = useId()
  const [problems, setProblems] = useState<Record<string, string>>({})
  const [run] = useState(
    (): Try =>
      async (edit, field = '') => {
        try {
          await edit()
          setProblems((before) => withoutKey(before, field))
          return true
        } catch (error) {
          setProblems((before) => ({ ...before, [field]: said(toFault(error)) }))
          return false
        }
      },
  )
  return (
    <fieldset aria-labelledby={id} className={classes('tw-settings-row', wide && 'tw-settings-wide')}>
      <div className="tw-settings-words">
        <div id={id}>{label(name)}</div>
        <div className="tw-field-note">{hint(name)}</div>
      </div>
      <div className="tw-settings-control">
        {reset && <IconButton icon={RotateCcw} label={t('reset', { name: label(name) })} onClick={() => run(reset)} />}
        {children(run)}
      </div>
      {[...new Set(Object.values(problems))].map((problem) => (
        <div key={problem} role="alert" className="tw-field-note tw-field-error tw-settings-problem">
          {problem}
        </div>
      ))}
    </fieldset>
  )
}

interface DraftProps extends Omit<ComponentProps<typeof Input>, 'onChange'> {
  run: Try
  onCommit(text: string): unknown
}

/** A text that is saved on Enter or when it is left. A refused one stays, marked, until it is saved or Escape undoes it. */
export function Draft({ value, run, onCommit, ...rest }: DraftProps): ReactNode {
  const field = useId()
  const [draft, setDraft] = useState<{ text: string; over: string; state?: 'saving' | 'refused' }>()
  const typed = draft?.over === value ? draft : undefined
  const commit = async () => {
    if (!typed || typed.state === 'saving') return
    const saving = { ...typed, state: 'saving' as const }
    setDraft(saving)
    const saved = await run(() => typed.text === value || onCommit(typed.text), field)
    setDraft((now) => (now !== saving ? now : saved ? undefined : { ...typed, state: 'refused' }))
  }
  const dropRefusal = useCallback(() => void run(() => {}, field), [run, field])
  useEffect(() => dropRefusal, [dropRefusal])
  return (
    <Input
      {...rest}
      value={typed?.text ?? value}
      aria-invalid={typed?.state === 'refused'}
      onChange={(text) => setDraft({ text, over: value })}
      onBlur={commit}
      onKeyDown={(event) => {
        if (event.nativeEvent.isComposing) return
        if (event.key === 'Enter') {
          // The same key press must not go on to confirm a question that saving asks.
          event.preventDefault()
          void commit()
        }
        if (event.key === 'Escape' && typed) {
          event.stopPropagation()
          setDraft(undefined)
          dropRefusal()
        }
      }}
    />
  )
}
