// What the lists of visits share: a run's timeline, and the steps inside an item.
import type { ReactNode } from 'react'
import type { Flow, Run, VisitView } from '../../protocol.generated.ts'
import { Badge, classes, holdText, jobText, KindIcon, laneText, portLabel, said } from '../shared/index.ts'
import { StateIcon } from './bits.tsx'
import { CacheBadge } from './cache.tsx'
import { ChangesBadge } from './changes/badge.tsx'
import { revisionLabel, visitName } from './facts.ts'
import { t } from './words.ts'

interface Props {
  run: Run
  visit: VisitView
}

export function VisitBadges({ run, visit }: Props): ReactNode {
  const kept = run.forkedFrom && !visit.pinned && visit.startedAt < run.createdAt
  return (
    <>
      {visit.round ? <Badge>{t('round', { n: visit.round })}</Badge> : null}
      {visit.gaveUp && <Badge tone="warn">{t('gaveUp')}</Badge>}
      {visit.attempts?.length ? <Badge tone="warn">{t('attempt', { n: visit.attempts.length + 1 })}</Badge> : null}
      <CacheBadge visit={visit} />
      {visit.pinned && <Badge tone="accent">{t('pinned')}</Badge>}
      {kept && <Badge tone="ok">{t('kept')}</Badge>}
      {run.revision ? <Badge title={t('revisionHint')}>{revisionLabel(visit.revision)}</Badge> : null}
      {visit.superseded && <Badge>{t('superseded')}</Badge>}
    </>
  )
}

/** What became of a visit, in a line. */
export function summary(visit: VisitView): string | undefined {
  if (visit.skipped) return t('skipped')
  if (visit.gaveUp) return undefined
  if (visit.error) return said(visit.error)
  const turn = visit.port && visit.port !== 'next' ? `→ ${portLabel(visit.port)}` : undefined
  return holdText(visit) ?? jobText(visit) ?? laneText(visit) ?? turn ?? visit.preview
}

/** The file of a `read` or `write` that went well says more than the JSON of its output. */
function fileOf(flow: Flow | undefined, { step, state, skipped }: VisitView): string | undefined {
  const written = state === 'done' && !skipped ? flow?.steps?.[step] : undefined
  return (written?.kind === 'read' || written?.kind === 'write') && written.path ? written.path : undefined
}

export const VisitRow = ({ run, flow, visit }: Props & { flow: Flow | undefined }): ReactNode => (
  <>
    <StateIcon visit={visit} />
    <span className="tw-runs-icon tw-faint">
      <KindIcon kind={visit.kind} />
    </span>
    <span className={classes('tw-runs-step tw-clip', (visit.skipped || visit.superseded) && 'tw-faint')}>
      {visitName(flow, visit)}
    </span>
    {visit.ending && <Badge>{t('cleanUp')}</Badge>}
    <VisitBadges run={run} visit={visit} />
    <ChangesBadge visit={visit} />
    <span className="tw-grow tw-clip tw-faint">{fileOf(flow, visit) ?? summary(visit)}</span>
  </>
)
