import { CircleStop, Pencil, Plus, Trash2, Users, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { FleetLink, FleetView, Letter, Member } from '../../protocol.generated.ts'
import {
  Badge,
  Button,
  Confirm,
  call,
  Empty,
  FaultNotice,
  formatTokens,
  IconButton,
  isOutage,
  Menu,
  navigate,
  Spinner,
  Surface,
  shortModel,
  toast,
  useArchived,
  useLive,
} from '../shared/index.ts'
import css from './agents.css'
import { LinkDialog, MemberDialog } from './dialogs.tsx'
import { isWaiting, Letters, Route, Section } from './letters.tsx'
import {
  type AgentState,
  agentStateLabel,
  modelOf,
  StateDot,
  stateOf,
  tokensOf,
  useSessionRows,
  useStatuses,
} from './sessions.tsx'
import { linkLabel, t } from './words.ts'

interface MemberRowProps {
  member: Member
  title: string
  state: AgentState
  model?: string
  tokens?: number
  queue: Letter[]
  onEdit(): void
  onRemove(): unknown
}

function MemberRow({ member, title, state, model, tokens, queue, onEdit, onRemove }: MemberRowProps): ReactNode {
  const name = member.alias || title
  const facts = [
    agentStateLabel(state),
    model && shortModel(model),
    tokens && `${formatTokens(tokens)} tokens`,
    member.alias && title,
  ]
  return (
    <li className="tw-row tw-agents-member" aria-label={name}>
      <StateDot state={state} />
      <div className="tw-grow">
        <div className="tw-agents-names">
          <button
            type="button"
            className="tw-link tw-clip tw-agents-name"
            disabled={state === 'gone'}
            onClick={() => navigate.session(member.session)}
          >
            {name}
          </button>
          {member.role && <span className="tw-clip tw-soft tw-small">{member.role}</span>}
        </div>
        <div className="tw-clip tw-small tw-faint">{facts.filter(Boolean).join(' · ')}</div>
        {member.note && <div className="tw-field-note">{member.note}</div>}
      </div>
      {queue.some((letter) => letter.state === 'dead') ? (
        <Badge tone="bad">{t('dead')}</Badge>
      ) : (
        queue.length > 0 && <Badge tone="accent">{t('waiting', { count: queue.length })}</Badge>
      )}
      <Menu
        label={t('actions', { name })}
        items={[
          { label: t('edit'), icon: Pencil, onSelect: onEdit },
          { label: t('leave'), icon: Trash2, danger: true, onSelect: onRemove },
        ]}
      />
    </li>
  )
}

function LinkRow({
  session,
  link,
  nameOf,
}: {
  session: string
  link: FleetLink
  nameOf(id: string): string
}): ReactNode {
  const ends = { from: nameOf(link.from), to: nameOf(link.to) }
  return (
    <li className="tw-row tw-agents-link">
      <Route {...ends} />
      <Badge>{linkLabel(link.kind)}</Badge>
      <IconButton
        icon={X}
        label={t('removeLink', ends)}
        onClick={() => call('fleet.unlink', { session, id: link.id })}
      />
    </li>
  )
}

type Asking = { for: 'member'; member?: Member } | { for: 'link' | 'stop' }

function Loaded({ session, view }: { session: string; view: FleetView }): ReactNode {
  const { members, links } = view.fleet
  const [rows, statuses, archived] = [useSessionRows(), useStatuses(), useArchived()]
  const [asking, ask] = useState<Asking>()
  const close = () => ask(undefined)
  const infoOf = (id: string) => view.sessions.find((info) => info.id === id)
  const memberOf = (id: string) => members.find((member) => member.session === id)
  const titleOf = (id: string) => (rows[id]?.blank ? t('blank') : (rows[id]?.displayTitle ?? infoOf(id)?.title ?? id))
  const nameOf = (id: string) => memberOf(id)?.alias || (id === session ? t('thisSession') : titleOf(id))
  const state = (id: string): AgentState => {
    if (archived.includes(id)) return 'archived'
    if (rows[id]) return stateOf(rows[id], statuses.get(id))
    return infoOf(id) ? 'idle' : 'gone'
  }
  const candidates = () =>
    Object.values(rows)
      .flatMap((row) => (row && row.cwd === rows[session]?.cwd && row.origin !== 'subagent' ? row : []))
      .filter(({ id, blank }) => (!blank || id === session) && !memberOf(id) && !archived.includes(id))
      .sort((a, b) => b.updatedAt - a.updatedAt)
      .map(({ id }) => ({ value: id, label: id === session ? `${t('thisSession')}: ${titleOf(id)}` : titleOf(id) }))
  const adder = (words: 'addSession' | 'addLink', next: Asking) => (
    <Button small icon={Plus} onClick={() => ask(next)}>
      {t(words)}
    </Button>
  )
  const stop = async () => toast(t('stopped', await call('fleet.stop', { session })))
  return (
    <>
      <div className="tw-row tw-agents-bar">
        <span className="tw-grow tw-clip tw-soft" title={view.workspace}>
          {view.workspace.split(/[/\\]/).findLast(Boolean)}
        </span>
        <Button small variant="danger" icon={CircleStop} onClick={() => ask({ for: 'stop' })}>
          {t('stopAll')}
        </Button>
      </div>
      <div className="tw-agents-body">
        {members.length === 0 ? (
          <Empty icon={Users} title={t('empty')} hint={t('emptyHint')}>
            {adder('addSession', { for: 'member' })}
          </Empty>
        ) : (
          <Section title={t('sessions')} count={members.length} action={adder('addSession', { for: 'member' })}>
            <ul className="tw-agents-list">
              {members.map((member) => {
                const id = member.session
                return (
                  <MemberRow
                    key={id}
                    member={member}
                    title={titleOf(id)}
                    state={state(id)}
                    model={modelOf(rows[id]) ?? infoOf(id)?.model}
                    tokens={tokensOf(rows[id]) ?? infoOf(id)?.tokens}
                    queue={view.letters.filter((letter) => letter.to === id && isWaiting(letter))}
                    onEdit={() => ask({ for: 'member', member })}
                    onRemove={() => call('fleet.remove', { session, member: id })}
                  />
                )
              })}
            </ul>
          </Section>
        )}
        {members.length > 1 && (
          <Section title={t('links')} count={links.length} action={adder('addLink', { for: 'link' })}>
            {links.length === 0 ? (
              <p className="tw-field-note">{t('noLinks')}</p>
            ) : (
              <ul className="tw-agents-list">
                {links.map((link) => (
                  <LinkRow key={link.id} session={session} link={link} nameOf={nameOf} />
                ))}
              </ul>
            )}
          </Section>
        )}
        <Letters letters={view.letters} nameOf={nameOf} />
      </div>
      {asking?.for === 'member' && (
        <MemberDialog session={session} member={asking.member} candidates={candidates()} onClose={close} />
      )}
      {asking?.for === 'link' && (
        <LinkDialog
          session={session}
          members={members.map(({ session: id }) => ({ value: id, label: nameOf(id) }))}
          onClose={close}
        />
      )}
      {asking?.for === 'stop' && (
        <Confirm danger title={t('stopTitle')} action={t('stopAll')} onConfirm={stop} onClose={close}>
          {t('stopBody')}
        </Confirm>
      )}
    </>
  )
}

export function Fleet({ session }: { session: string }): ReactNode {
  const { value, error } = useLive('fleet.get', { session })
  return (
    <Surface css={css} fill>
      {/* The tab itself reports an outage. */}
      {error && !isOutage(error) && (
        <div className="tw-agents-fault">
          <FaultNotice fault={error} />
        </div>
      )}
      {value && <Loaded session={session} view={value} />}
      {!value && !error && (
        <div className="tw-empty">
          <Spinner />
        </div>
      )}
    </Surface>
  )
}
