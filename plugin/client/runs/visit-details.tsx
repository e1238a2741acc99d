import { ArrowUpRight, GitFork } from 'lucide-react'
import { useState } from 'react'
import type { Run, Visit, VisitView } from '../../protocol.generated.ts'
import {
  Badge,
  Button,
  FaultNotice,
  failedItemsOf,
  formatTime,
  formatUsage,
  holdText,
  Notice,
  navigate,
  portLabel,
  StatePill,
  Surface,
  said,
  useLive,
} from '../shared/index.ts'
import { Duration, Facts, Section } from './bits.tsx'
import { cacheFacts, NotCached } from './cache.tsx'
import { StepChanges } from './changes/views.tsx'
import { Files } from './files.tsx'
import { ForkDialog } from './fork-dialog.tsx'
import { InnerSteps } from './inner-steps.tsx'
import { jobFacts, VisitJob } from './jobs.tsx'
import { Lanes } from './lanes.tsx'
import { css } from './style.ts'
import { Value } from './value.tsx'
import { VisitBadges } from './visit-row.tsx'
import { t } from './words.ts'

interface Props {
  run: Run
  visit: VisitView
}

export function VisitDetails({ run, visit }: Props) {
  return (
    <Surface css={css}>
      <Details key={`${run.id} ${visit.id}`} run={run} visit={visit} />
    </Surface>
  )
}

function Details({ run, visit }: Props) {
  const address = { id: run.id, visit: visit.id, stamp: JSON.stringify(visit) }
  const [forking, setForking] = useState(false)
  const { session, subRun } = visit
  const canFork = visit.parent === undefined && !visit.superseded && !visit.ending && run.block === undefined
  const waitingIn = visit.hold?.for === 'person' ? visit.hold.session : undefined
  const linked = waitingIn ?? session

  return (
    <div className="tw-runs-details">
      <div className="tw-row tw-wrap">
        {visit.skipped ? (
          <Badge>{t('skipped')}</Badge>
        ) : (
          <StatePill state={visit.state} failedItems={failedItemsOf(visit)} />
        )}
        <Duration visit={visit} />
        <VisitBadges run={run} visit={visit} />
        <span className="tw-grow" />
        {canFork && (
          <Button small icon={GitFork} onClick={() => setForking(true)}>
            {t('forkHere')}
          </Button>
        )}
      </div>
      {visit.skipped && <p className="tw-soft">{t('skippedHint')}</p>}
      {visit.error && <FaultNotice fault={visit.error} />}
      {visit.hold && visit.hold.for !== 'checkpoint' && <Notice tone="warn">{holdText(visit)}</Notice>}
      <VisitJob run={run} visit={visit} />
      <NotCached visit={visit} />
      {visit.excused && <Notice tone="warn">{said(visit.excused)}</Notice>}
      {visit.missing?.length ? (
        <Notice tone="warn" title={t('missing')}>
          <span className="tw-mono">{visit.missing.join(' ')}</span>
        </Notice>
      ) : null}
      <Facts
        rows={[
          [t('started'), formatTime(visit.startedAt)],
          [t('model'), visit.model],
          [t('usage'), visit.usage?.tokens ? formatUsage(visit.usage) : ''],
          ...jobFacts(visit),
          ...cacheFacts(visit),
          [t('decision'), decisionText(visit)],
          [t('path'), visit.port && visit.to.length > 0 && `${portLabel(visit.port)} → ${visit.to.join(', ')}`],
        ]}
      />
      {(linked || subRun) && (
        <div className="tw-row tw-wrap">
          {linked && (
            <Button small icon={ArrowUpRight} onClick={() => navigate.session(linked)}>
              {t(visit.kind === 'agent' || visit.kind === 'fanout' ? 'openAgent' : 'openSession')}
            </Button>
          )}
          {subRun && (
            <Button small icon={ArrowUpRight} onClick={() => navigate.run(subRun)}>
              {t('openSubRun')}
            </Button>
          )}
        </div>
      )}
      {(visit.kind === 'write' || visit.kind === 'fetch') && <Files {...address} />}
      <StepChanges run={run} visit={visit} />
      {subRun && visit.kind === 'block' && (
        <InnerSteps id={subRun} details={(run, visit) => <Details run={run} visit={visit} />} />
      )}
      {visit.lanes && (
        <Lanes run={run.id} visit={visit} lanes={visit.lanes} details={(lane) => <Details run={run} visit={lane} />} />
      )}
      {/* The question of a waiting checkpoint is on screen already, with its form. */}
      {visit.hold?.for !== 'checkpoint' && <Value of="input" {...address} />}
      {visit.kind === 'exec' && visit.state === 'running' && <LiveOutput run={run.id} visit={visit.id} />}
      <Value of="output" {...address} />
      <Attempts visit={visit} />
      {forking && <ForkDialog run={run} visit={visit} onClose={() => setForking(false)} />}
    </div>
  )
}

function decisionText({ decision, reason }: Visit): string {
  return [decision !== undefined && t(decision ? 'yes' : 'no'), reason].filter(Boolean).join(' · ')
}

function LiveOutput({ run, visit }: { run: string; visit: number }) {
  const tail = useLive('visit.tail', { id: run, visit }).value
  return (
    <Section title={t('liveOutput')}>
      <div className="tw-runs-tail" role="log">
        <pre>{tail || t('silent')}</pre>
      </div>
    </Section>
  )
}

function Attempts({ visit: { attempts } }: { visit: Visit }) {
  if (!attempts?.length) return null
  return (
    <Section title={t('attempts')}>
      <ol className="tw-runs-attempts">
        {attempts.map(({ error, model, endedAt }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: attempts are only ever appended
          <li key={index}>
            <div className="tw-small tw-faint">
              {[t('attempt', { n: index + 1 }), formatTime(endedAt), model, error.code].filter(Boolean).join(' · ')}
            </div>
            {said(error)}
          </li>
        ))}
      </ol>
    </Section>
  )
}
