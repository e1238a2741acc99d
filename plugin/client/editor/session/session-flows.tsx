// The flows of all sessions. DSH lists no session that has no message, so this is the only way back to its flow.
import { FolderUp } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { SessionFlow, SessionFlowRow } from '../../../protocol.generated.ts'
import {
  attempt,
  call,
  Dialog,
  Empty,
  formatTime,
  IconButton,
  kindLabel,
  navigate,
  Part,
  QueryFault,
  Spinner,
  service,
  useLive,
} from '../../shared/index.ts'
import { summaryOf } from '../inspector/kinds/index.ts'
import { t } from '../words.ts'
import css from './session-flows.css'

const NAME_CHARS = 120

function nameOf({ name, firstStep }: SessionFlowRow): string {
  const first = firstStep && (firstStep.title || summaryOf(firstStep) || kindLabel(firstStep.kind))
  return (name || first || t('unreadable')).slice(0, NAME_CHARS)
}

const sessionOf = (id: string) => service('sessions')?.list.getSnapshot().byId[id]

function factsOf({ session, steps, savedAt }: SessionFlowRow): string {
  const known = sessionOf(session)
  const title = known && (known.blank ? t('blankSession') : known.displayTitle)
  const folder = known?.cwd?.split(/[\\/]/).at(-1)
  return [t('steps', { count: steps }), title, folder, savedAt && formatTime(savedAt)].filter(Boolean).join(' · ')
}

export function SessionFlowsDialog({ onClose }: { onClose(): void }): ReactNode {
  const { value: rows, error } = useLive('session.list', {})
  const [saving, setSaving] = useState<SessionFlow>()
  const save = async (session: string) => setSaving(await call('session.get', { session }))
  const open = async (session: string) => {
    if (!sessionOf(session)) await service('sessions')?.refresh()
    // The flow of a session that is gone can still be kept.
    if (!sessionOf(session)) return save(session)
    onClose()
    await navigate.tab('flow', session)
  }
  if (saving) return <Part name="SaveToLibrary" session={saving.session} document={saving.document} onClose={onClose} />
  return (
    <Dialog title={t('sessionFlows')} css={css} onClose={onClose}>
      <QueryFault error={error} />
      {!rows && !error && <Spinner />}
      {rows?.length === 0 && <Empty title={t('noSessionFlows')} />}
      <ul className="tw-session-flows">
        {rows?.map((row) => (
          <li key={row.session} className="tw-row">
            <div className="tw-grow">
              <button type="button" className="tw-link tw-clip" onClick={() => attempt(open(row.session))}>
                {nameOf(row)}
              </button>
              <div className="tw-clip tw-small tw-faint">{factsOf(row)}</div>
            </div>
            <IconButton icon={FolderUp} label={t('saveToLibrary')} onClick={() => save(row.session)} />
          </li>
        ))}
      </ul>
    </Dialog>
  )
}
