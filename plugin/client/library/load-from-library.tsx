import { useState } from 'react'
import { folderOf } from '../panel/workspace.ts'
import {
  Confirm,
  call,
  Dialog,
  Empty,
  FaultNotice,
  Field,
  Input,
  isObject,
  Notice,
  type Parts,
  Select,
  Textarea,
  useLive,
} from '../shared/index.ts'
import { find, referenceTo } from './entries.ts'
import { EntryFacts, FlowCard } from './flow-card.tsx'
import { wordsOf } from './shipped.ts'
import { css } from './style.ts'
import { t } from './words.ts'

export function LoadFromLibrary({ session, onClose }: Parts['LoadFromLibrary']) {
  const { value: entries, error } = useLive('library.list', { cwd: folderOf(session) })
  const [search, setSearch] = useState('')
  const [id, choose] = useState<string>()
  const shown = entries && find(entries, search)

  if (id) return <LoadDialog session={session} id={id} onLoaded={onClose} onClose={() => choose(undefined)} />
  return (
    <Dialog wide title={t('loadTitle')} css={css} onClose={onClose} onSubmit={() => choose(shown?.[0]?.id)}>
      <Input type="search" aria-label={t('findFlow')} placeholder={t('findFlow')} value={search} onChange={setSearch} />
      {error && <FaultNotice fault={error} />}
      <ul className="tw-library-grid">
        {shown?.map((entry) => (
          <FlowCard key={entry.id} flow={entry} onOpen={() => choose(entry.id)}>
            <EntryFacts entry={entry} />
          </FlowCard>
        ))}
      </ul>
      {shown?.length === 0 && <Empty title={t(search ? 'noMatch' : 'noFlows')} />}
    </Dialog>
  )
}

interface Props {
  session: string
  id: string
  version?: string
  onLoaded?(): unknown
  onClose(): void
}

/** Asks for a flow's `{{variables}}`, and makes it the session's flow. */
export function LoadDialog({ session, id, version: initial, onLoaded, onClose }: Props) {
  const [version, setVersion] = useState(initial)
  const [values, setValues] = useState(new Map<string, string>())
  const { value: view, error } = useLive('library.get', { id, version, cwd: folderOf(session) })
  const current = useLive('session.get', { session }).value?.document
  const replaces = current?.flow ? Object.keys(current.flow.steps ?? {}).length > 0 : Boolean(current?.text)
  const words = view && wordsOf(view.entry)
  const variables = view?.document.variables ?? []

  async function load(): Promise<boolean> {
    if (!view) return false
    const filled = [...values].filter(([name, value]) => value !== '' && variables.includes(name))
    await call('session.load', { session, reference: referenceTo(view), values: Object.fromEntries(filled) })
    await onLoaded?.()
    return true
  }

  function hintFor(name: string): string | undefined {
    const schema = view?.document.flow?.inputs?.[name]
    return isObject(schema) && typeof schema.description === 'string' ? schema.description : undefined
  }

  if (!view && !error && version === initial) return null
  return (
    <Confirm title={words?.name ?? id} action={t('load')} onConfirm={load} onClose={onClose}>
      {error && <FaultNotice fault={error} />}
      {words?.description && <p className="tw-soft">{words.description}</p>}
      {variables.map((name) => (
        <Field key={name} label={name} hint={hintFor(name)}>
          <Textarea
            placeholder={`{{${name}}}`}
            value={values.get(name) ?? ''}
            onChange={(value) => setValues(new Map(values).set(name, value))}
          />
        </Field>
      ))}
      {variables.length > 0 && <p className="tw-small tw-faint">{t('variablesHint')}</p>}
      {view && view.versions.length > 1 && (
        <Field label={t('version')}>
          <Select
            options={view.versions.map(({ version, publishedAt }) => ({
              value: version,
              label: publishedAt ? version : `${version} (${t('draft')})`,
            }))}
            value={view.version}
            onChange={setVersion}
          />
        </Field>
      )}
      {replaces && <Notice tone="warn">{t('replaces')}</Notice>}
    </Confirm>
  )
}
