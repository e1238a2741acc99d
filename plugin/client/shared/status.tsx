import { isOutage, said, useLive } from 'dsh-turnwise/client'
import {
  Ban,
  Check,
  CircleAlert,
  CircleCheck,
  Clock,
  Hourglass,
  Info,
  LoaderCircle,
  type LucideIcon,
  Pause,
  TriangleAlert,
  X,
} from 'lucide-react'
import type { ReactNode } from 'react'
import type { Fault, RunState, VisitState } from '../../protocol.generated.ts'
import { common, phrases, stateLabel } from './words.ts'

export type Tone = 'neutral' | 'accent' | 'ok' | 'warn' | 'bad'
type State = RunState | VisitState

const STATES: Record<State, [Tone, LucideIcon]> = {
  queued: ['neutral', Clock],
  running: ['accent', LoaderCircle],
  waiting: ['warn', Hourglass],
  paused: ['warn', Pause],
  interrupted: ['warn', Pause],
  done: ['ok', Check],
  error: ['bad', X],
  failed: ['bad', X],
  stopped: ['neutral', Ban],
  cancelled: ['neutral', Ban],
}

export const stateTone = (state: State): Tone => STATES[state][0]

export const Badge = ({
  tone = 'neutral',
  ...rest
}: {
  tone?: Tone
  title?: string
  children: ReactNode
}): ReactNode => <span className="tw-badge" data-tw-tone={tone} {...rest} />

const t = phrases({ failedItems: ['{state} · {count} failed', '{state} · {count} 项失败'] })

/** A state in words, with how many items or lanes failed on the way to it. */
export const outcomeLabel = (state: State, failedItems = 0): string =>
  failedItems ? t('failedItems', { state: stateLabel(state), count: failedItems }) : stateLabel(state)

interface StatePillProps {
  state: State
  failedItems?: number
  /** Failed items give it its look, and their number is shown elsewhere. */
  brief?: boolean
}

export function StatePill({ state, failedItems, brief }: StatePillProps): ReactNode {
  const [tone, Icon] = state === 'done' && failedItems ? (['warn', TriangleAlert] as const) : STATES[state]
  return (
    <Badge tone={tone}>
      <Icon size={11} className={state === 'running' ? 'tw-spin' : undefined} />
      {outcomeLabel(state, brief ? 0 : failedItems)}
    </Badge>
  )
}

export const Spinner = (): ReactNode => (
  <LoaderCircle size={16} className="tw-spin tw-faint" role="img" aria-label={common('loading')} />
)

interface EmptyProps {
  icon?: LucideIcon
  title: string
  hint?: string
  children?: ReactNode
}

export const Empty = ({ icon: Icon, title, hint, children }: EmptyProps): ReactNode => (
  <div className="tw-empty">
    {Icon && <Icon size={22} />}
    <h3>{title}</h3>
    {hint && <p>{hint}</p>}
    {children}
  </div>
)

const NOTICE_ICONS = { neutral: Info, accent: Info, ok: CircleCheck, warn: TriangleAlert, bad: CircleAlert }

interface NoticeProps {
  tone?: Tone
  title?: string
  actions?: ReactNode
  children?: ReactNode
}

export function Notice({ tone = 'neutral', title, actions, children }: NoticeProps): ReactNode {
  const Icon = NOTICE_ICONS[tone]
  return (
    <div className="tw-notice" data-tw-tone={tone} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon size={14} />
      <div className="tw-notice-text">
        {title && <strong>{title}</strong>}
        {children && <div className={title ? 'tw-soft tw-small' : undefined}>{children}</div>}
      </div>
      {actions && <div className="tw-row tw-wrap tw-notice-actions">{actions}</div>}
    </div>
  )
}

export const FaultNotice = ({
  fault,
  tone = 'bad',
  actions,
}: {
  fault: Fault
  tone?: Tone
  actions?: ReactNode
}): ReactNode => (
  <Notice tone={tone} actions={actions}>
    {said(fault)} <span className="tw-faint tw-mono">({fault.code})</span>
  </Notice>
)

/** Says why the engine cannot be reached, for as long as that lasts. */
export function EngineBanner(): ReactNode {
  const { error } = useLive('status.get', {})
  if (error?.code === 'connection-lost') return <Notice tone="warn" title={said(error)} />
  return error ? <FaultNotice fault={error} /> : null
}

/** Why a query failed. An outage is left to `EngineBanner`. */
export const QueryFault = ({ error }: { error: Fault | undefined }): ReactNode =>
  error && !isOutage(error) && <FaultNotice fault={error} />
