import { ChevronsDownUp, ChevronsUpDown, MessagesSquare, Network } from 'lucide-react'
import { type ReactNode, useCallback, useMemo, useState } from 'react'
import type { Letter } from '../../protocol.generated.ts'
import sharedCss from '../fleet/agents.css'
import { isWaiting, Letters } from '../fleet/letters.tsx'
import { useSessionRows, useStatuses } from '../fleet/sessions.tsx'
import {
  Button,
  Confirm,
  call,
  common,
  Empty,
  FaultNotice,
  formatTokens,
  IconButton,
  Input,
  Segmented,
  Select,
  type SessionSlotProps,
  Surface,
  useLive,
} from '../shared/index.ts'
import { type Agent, isBusy, treeOf, visible } from './agents.ts'
import { Row } from './rows.tsx'
import css from './tree.css'
import { t } from './words.ts'

const FILTERS = {
  all: () => true,
  running: isBusy,
  done: (agent) => agent.level > 0 && !isBusy(agent) && agent.busyBelow === 0,
  failed: ({ state }) => state === 'failed',
} satisfies Record<string, (agent: Agent) => boolean>

type Filter = keyof typeof FILTERS

function useTree(session: string): Agent[] {
  const [rows, statuses] = [useSessionRows(), useStatuses()]
  return useMemo(() => treeOf(session, rows, statuses), [session, rows, statuses])
}

function Agents({ session, agents, waiting }: { session: string; agents: Agent[]; waiting: Letter[] }): ReactNode {
  const [filter, setFilter] = useState<Filter>('all')
  const [search, setSearch] = useState('')
  const [collapsed, setCollapsed] = useState(new Set<string>())
  const [stopping, setStopping] = useState<Agent>()
  const toggle = useCallback(
    (id: string) =>
      setCollapsed((before) => {
        const after = new Set(before)
        return after.delete(id) ? after : after.add(id)
      }),
    [],
  )
  const stop = useCallback(
    (agent: Agent) => (agent.below > 0 ? setStopping(agent) : call('tree.stop', { session: agent.id })),
    [],
  )
  if (agents.length < 2) return <Empty icon={Network} title={t('empty')} hint={t('emptyHint')} />

  const words = search.trim().toLowerCase()
  const found = (agent: Agent) =>
    FILTERS[filter](agent) && `${agent.name} ${agent.model ?? ''}`.toLowerCase().includes(words)
  const shown = visible(agents, found, collapsed)
  const backlogs = Map.groupBy(waiting, ({ to }) => to)
  const branches = agents.filter(({ level, below }) => level > 0 && below > 0).map(({ id }) => id)
  // What is looked for must not stay folded away.
  const looking =
    <T,>(set: (value: T) => void) =>
    (value: T) => {
      set(value)
      setCollapsed(new Set())
    }
  return (
    <>
      <div className="tw-row tw-tree-tools">
        <Input
          type="search"
          aria-label={t('search')}
          placeholder={t('search')}
          value={search}
          onChange={looking(setSearch)}
        />
        <Select
          aria-label={t('show')}
          value={filter}
          options={(Object.keys(FILTERS) as Filter[]).map((value) => ({ value, label: t(value) }))}
          onChange={looking(setFilter)}
        />
        {collapsed.size > 0 ? (
          <IconButton icon={ChevronsUpDown} label={t('expandAll')} onClick={() => setCollapsed(new Set())} />
        ) : (
          <IconButton
            icon={ChevronsDownUp}
            label={t('collapseAll')}
            disabled={branches.length === 0}
            onClick={() => setCollapsed(new Set(branches))}
          />
        )}
      </div>
      {shown.length === 0 ? (
        <Empty title={t('noMatch')} />
      ) : (
        <div role="tree" aria-label={t('tree')} className="tw-tree">
          {shown.map((agent) => (
            <Row
              key={agent.id}
              {...agent}
              collapsed={collapsed.has(agent.id)}
              current={agent.id === session}
              backlog={backlogs.get(agent.id)?.length ?? 0}
              onToggle={toggle}
              onStop={stop}
            />
          ))}
        </div>
      )}
      {stopping && (
        <Confirm
          danger
          title={t('stopTitle', { name: stopping.name, count: stopping.below })}
          action={common('stop')}
          onConfirm={() => call('tree.stop', { session: stopping.id })}
          onClose={() => setStopping(undefined)}
        >
          {t('stopBody')}
        </Confirm>
      )}
    </>
  )
}

function Messages({ agents, letters }: { agents: Agent[]; letters: Letter[] }): ReactNode {
  if (letters.length === 0) return <Empty icon={MessagesSquare} title={t('noMessages')} hint={t('noMessagesHint')} />
  const names = new Map(agents.map(({ id, name, level }) => [id, level === 0 ? t('root') : name]))
  return (
    <div className="tw-agents-body">
      <Letters letters={letters} nameOf={(id) => names.get(id) ?? id} />
    </div>
  )
}

const summary = ({ below, busyBelow }: Agent): string =>
  [t('count', { count: below }), busyBelow > 0 && t('busy', { count: busyBelow })].filter(Boolean).join(' · ')

export function AgentTree({ sessionId }: SessionSlotProps): ReactNode {
  const agents = useTree(sessionId)
  const [root] = agents
  const { value: letters = [], error } = useLive('letter.list', root ? { root: root.id } : null)
  const [view, setView] = useState<'agents' | 'messages'>('agents')
  const waiting = letters.filter(isWaiting)
  return (
    <Surface css={sharedCss + css} fill>
      <div className="tw-row tw-wrap tw-agents-bar">
        <Segmented
          label={t('tree')}
          value={view}
          options={[
            { value: 'agents', label: t('agents') },
            { value: 'messages', label: `${t('messages')}${waiting.length > 0 ? ` (${waiting.length})` : ''}` },
          ]}
          onChange={setView}
        />
        {root && (
          <span className="tw-small tw-faint tw-tree-total">
            {summary(root)} · {formatTokens(root.tokens + root.tokensBelow)} tokens
          </span>
        )}
      </div>
      {error && (
        <div className="tw-agents-fault">
          <FaultNotice fault={error} />
        </div>
      )}
      {view === 'agents' ? (
        <Agents session={sessionId} agents={agents} waiting={waiting} />
      ) : (
        <Messages agents={agents} letters={letters} />
      )}
    </Surface>
  )
}

/** Beside a session's title: the size of its whole tree, and the way to it. */
export function TreeButton({ session, onClick }: { session: string; onClick(): void }): ReactNode {
  const [root] = useTree(session)
  const label = root && `${t('tree')}: ${summary(root)}`
  return (
    <Surface>
      <Button small variant="ghost" icon={Network} title={label} aria-label={label} onClick={onClick}>
        {root?.below}
      </Button>
    </Surface>
  )
}
