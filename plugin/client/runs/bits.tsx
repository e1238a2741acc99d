import { Ban, CircleCheck, CirclePause, CircleX, Clock, LoaderCircle, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Run, Visit, VisitState } from '../../protocol.generated.ts'
import { Badge, type Editing, Elapsed, Segmented, stateLabel, stateTone } from '../shared/index.ts'
import { needsPerson } from './facts.ts'
import { t } from './words.ts'

const ICONS: Record<VisitState, LucideIcon> = {
  running: LoaderCircle,
  waiting: Clock,
  interrupted: CirclePause,
  done: CircleCheck,
  failed: CircleX,
  cancelled: Ban,
}

export function StateIcon({ state }: { state: VisitState }) {
  const Icon = ICONS[state]
  return (
    <span className="tw-runs-icon" data-tw-tone={stateTone(state)} role="img" aria-label={stateLabel(state)}>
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
  return (
    <span className="tw-runs-progress" title={label}>
      <Gauge share={run.state === 'done' ? 1 : run.finished / run.steps} tone={stateTone(run.state)} label={label} />
      {run.finished}/{run.steps}
    </span>
  )
}

export const WorkedTime = ({ run }: { run: Run }) => <Elapsed from={run.workingSince} plus={run.workedMs} />

/** An interrupted visit has no end, but its clock does not run either. */
export function Duration({ visit }: { visit: Visit }) {
  return (
    <span className="tw-runs-duration">
      {visit.state !== 'interrupted' && <Elapsed from={visit.startedAt} to={visit.endedAt} />}
    </span>
  )
}

export function RunBadges({ run }: { run: Run }) {
  return (
    <>
      {needsPerson(run) && <Badge tone="warn">{t('needsYou')}</Badge>}
      {run.dry && <Badge tone="accent">{t('rehearsal')}</Badge>}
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
