import { ChevronRight, CircleStop } from 'lucide-react'
import { type KeyboardEvent, memo, type ReactNode } from 'react'
import { agentStateLabel, StateDot } from '../fleet/sessions.tsx'
import { attempt, Badge, formatTokens, IconButton, navigate, shortModel, useLanguage } from '../shared/index.ts'
import { type Agent, isBusy } from './agents.ts'
import { t } from './words.ts'

/** Flat values and stable functions, so that a change to one agent draws only its own row and those above it. */
interface RowProps extends Agent {
  collapsed: boolean
  current: boolean
  /** Messages that wait for it. */
  backlog: number
  onToggle(id: string): void
  onStop(agent: Agent): unknown
}

export const Row = memo(function Row({ collapsed, current, backlog, onToggle, onStop, ...agent }: RowProps): ReactNode {
  useLanguage()
  const { id, name, level, state, model, tokens, below, busyBelow, tokensBelow } = agent
  const open = () => attempt(navigate.session(id))
  const press = (event: KeyboardEvent<HTMLElement>) => {
    const row = event.currentTarget
    if (event.target !== row) return
    const focus = (next?: Element | null) => next instanceof HTMLElement && next.focus()
    const keys: Record<string, (() => unknown) | undefined> = {
      Enter: open,
      ArrowDown: () => focus(row.nextElementSibling),
      ArrowUp: () => focus(row.previousElementSibling),
      Home: () => focus(row.parentElement?.firstElementChild),
      End: () => focus(row.parentElement?.lastElementChild),
      ArrowRight: () => collapsed && onToggle(id),
      ArrowLeft: () => below > 0 && !collapsed && onToggle(id),
    }
    if (keys[event.key]) event.preventDefault()
    keys[event.key]?.()
  }
  const facts = [
    agentStateLabel(state),
    level === 0 ? t('root') : t('level', { level }),
    model && shortModel(model),
    below > 0 && t('count', { count: below }),
  ]
  return (
    <div
      role="treeitem"
      className="tw-tree-row"
      style={{ paddingLeft: 4 + Math.min(level, 8) * 18 }}
      tabIndex={level === 0 ? 0 : -1}
      aria-label={name}
      aria-level={level + 1}
      aria-expanded={below > 0 ? !collapsed : undefined}
      aria-selected={current}
      onClick={(event) => (event.target as Element).closest('button') || open()}
      onKeyDown={press}
    >
      <span className="tw-tree-slot">
        {below > 0 && (
          <IconButton
            icon={ChevronRight}
            className="tw-tree-toggle"
            tabIndex={-1}
            label={t(collapsed ? 'expand' : 'collapse', { name })}
            onClick={() => onToggle(id)}
          />
        )}
      </span>
      <StateDot state={state} />
      <div className="tw-grow">
        <div className="tw-clip" title={name}>
          {name}
        </div>
        <div className="tw-clip tw-small tw-faint">{facts.filter(Boolean).join(' · ')}</div>
      </div>
      {backlog > 0 && <Badge tone="accent">{t('waiting', { count: backlog })}</Badge>}
      <div className="tw-small tw-tree-tokens">
        <div title={`${tokens} tokens`}>{formatTokens(tokens)}</div>
        {below > 0 && (
          <div className="tw-faint" title={t('withBelow', { tokens: tokens + tokensBelow })}>
            Σ {formatTokens(tokens + tokensBelow)}
          </div>
        )}
      </div>
      <span className="tw-tree-slot">
        {(isBusy(agent) || busyBelow > 0 || backlog > 0) && (
          <IconButton icon={CircleStop} label={t('stop', { name })} onClick={() => onStop(agent)} />
        )}
      </span>
    </div>
  )
})
