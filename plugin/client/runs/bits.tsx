import {
  Ban,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleX,
  Clock,
  LoaderCircle,
  type LucideIcon,
  TriangleAlert,
} from 'lucide-react'
import type { ReactNode } from 'react'
import type { Run, Visit, VisitState } from '../../protocol.generated.ts'
import {
  Badge,
  type Editing,
  Elapsed,
  failedItemsOf,
  outcomeLabel,
  Segmented,
  stateTone,
  visitTone,
} from '../shared/index.ts'
import { needsPerson } from './needs.ts'
import { t } from './words.ts'

const ICONS: Record<VisitState, LucideIcon> = {
  running: LoaderCircle,
  waiting: Clock,
  interrupted: CirclePause,
  done: CircleCheck,
  failed: CircleX,
  cancelled: Ban,
}

export function StateIcon({ visit }: { visit: Visit }) {
  const { state } = visit
  if (visit.skipped) {
    return (
      <span className="tw-runs-icon" data-tw-tone="neutral" role="img" aria-label={t('skipped')}>
        <CircleDashed size={15} />
      </span>
    )
  }
  const failedItems = state === 'done' ? failedItemsOf(visit) : 0
  const Icon = failedItems ? TriangleAlert : ICONS[state]
  return (
    <span
      className="tw-runs-icon"
      data-tw-tone={visitTone(visit)}
      role="img"
      aria-label={outcomeLabel(state, failedItems)}
    >
      <Icon size={15} className={state === 'running' ? 'tw-spin' : undefined} />
    </span>
  )
}

export function Gauge({ share, tone, label }: { share: number; tone: string; label: string }) {
  const percent = Math.round(Math.min(1, share || 0) * 100)
  return (
    <span className="tw-runs-gauge" data-tw-tone={tone} role="progressbar" aria-label={label} aria-valuenow={percent}>
      <span style={{ width: `${percent}%` }} />
    </span>
  )
}

/** A run that is done has reached its end, whatever branches it left out. */
export function Progress({ run }: { run: Run }) {
  const label = t('progress', { finished: run.finished, steps: run.steps })
  const tone = run.state === 'done' && run.failedItems ? 'warn' : stateTone(run.state)
  return (
    <span className="tw-runs-progress" title={label}>
      <Gauge share={run.state === 'done' ? 1 : run.finished / run.steps} tone={tone} label={label} />
      {run.finished}/{run.steps}
    </span>
  )
}

export const WorkedTime = ({ run }: { run: Run }) => <Elapsed from={run.workingSince} plus={run.workedMs} />

/** An interrupted visit has no end, but its clock does not run either. A skipped one took no time. */
export function Duration({ visit }: { visit: Visit }) {
  return (
    <span className="tw-runs-duration">
      {visit.state !== 'interrupted' && !visit.skipped && (
        <Elapsed from={visit.startedAt + (visit.idleMs ?? 0)} to={visit.endedAt} />
      )}
    </span>
  )
}

export function RunBadges({ run }: { run: Run }) {
  return (
    <>
      {needsPerson(run) && <Badge tone="warn">{t('needsYou')}</Badge>}
      {run.dry && <Badge tone="accent">{t('rehearsal')}</Badge>}
      {run.revision ? <Badge>{t('edited')}</Badge> : null}
      {run.forkedFrom && <Badge>{t(run.only ? 'oneStep' : 'fork')}</Badge>}
    </>
  )
}

export function FailedFilter({ value, onChange }: Editing<'all' | 'failed'>) {
  const options = (['all', 'failed'] as const).map((value) => ({ value, label: t(value) }))
  return <Segmented label={t('state')} options={options} value={value} onChange={onChange} />
}

export function Section({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="tw-runs-section" aria-label={title}>
      <header>
        <h3>{title}</h3>
        {aside}
      </header>
      {children}
    </section>
  )
}

/** Rows without a value are left out. */
export function Facts({ rows }: { rows: [label: string, value: ReactNode][] }) {
  return (
    <dl className="tw-runs-facts">
      {rows
        .filter(([, value]) => value)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  )
}
