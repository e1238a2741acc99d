import { RotateCw, X } from 'lucide-react'
import { useState } from 'react'
import type { Flow, Run, VisitView } from '../../protocol.generated.ts'
import { PageHeading, PagePending } from '../panel/page-heading.tsx'
import {
  attempt,
  Button,
  common,
  copyText,
  FaultNotice,
  failedItemsOf,
  formatTime,
  IconButton,
  KindIcon,
  kindLabel,
  Notice,
  navigate,
  Segmented,
  StatePill,
  said,
  stageOf,
  stateTone,
  useRun,
  useSnapshot,
} from '../shared/index.ts'
import { StartedBy } from '../triggers/started-by.tsx'
import { Attention } from './attention.tsx'
import { Facts, RunBadges } from './bits.tsx'
import { RunChanges } from './changes/views.tsx'
import { flowName, isOver, stepName, visitName } from './facts.ts'
import { Files } from './files.tsx'
import { RunJobs } from './jobs.tsx'
import { useResume } from './resume.tsx'
import { RunActions } from './run-actions.tsx'
import { RunCanvas } from './run-canvas.tsx'
import { Timeline } from './timeline.tsx'
import { Meter, UsageTables } from './usage.tsx'
import { Value } from './value.tsx'
import { VisitDetails } from './visit-details.tsx'
import { RunNotices, WindowWait } from './waits.tsx'
import { t } from './words.ts'

const TABS = ['timeline', 'canvas', 'changes', 'result', 'usage'] as const

type Ending = 'done' | 'error' | 'stopped'

const STEPS_NAMED = 3

interface RunProps {
  run: Run
  flow: Flow | undefined
  visits: VisitView[]
}

export function RunPage({ id }: { id: string }) {
  const { run, visits, error } = useRun(id)
  const flow = useSnapshot('run.flow', { id }, stageOf(run)).value
  const [tab, setTab] = useState<(typeof TABS)[number]>('timeline')
  const [selected, select] = useState<number>()

  if (!run) return <PagePending error={error} back={t('allRuns')} onBack={navigate.runs} />
  const visit = visits.find((candidate) => candidate.id === selected)
  const isTracked = run.tracks || run.tracking !== undefined || visits.some((visit) => visit.tracking)
  const show = (wanted: number | undefined): void => {
    setTab('timeline')
    select(wanted)
  }

  return (
    <div className="tw-panel-page">
      <div className="tw-panel-top">
        <Heading run={run} />
        <Notices run={run} flow={flow} visits={visits} onShow={show} />
        <div className="tw-runs-tabs">
          <Segmented
            label={t('views')}
            options={TABS.filter((value) => value !== 'changes' || isTracked).map((value) => ({
              value,
              label: t(value),
            }))}
            value={tab}
            onChange={setTab}
          />
          <Meter run={run} />
        </div>
      </div>
      <div className="tw-runs-body" data-selected={visit !== undefined}>
        {tab === 'timeline' && (
          <>
            <Timeline run={run} flow={flow} visits={visits} selected={selected} onSelect={select} />
            <aside aria-label={t('details')}>
              {visit ? (
                <Selected run={run} flow={flow} visit={visit} onClose={() => select(undefined)} />
              ) : (
                <Result run={run} />
              )}
            </aside>
          </>
        )}
        {tab === 'canvas' && flow && <RunCanvas run={run} latest={flow} />}
        {tab === 'changes' && <RunChanges run={run} flow={flow} visits={visits} />}
        {tab === 'result' && <Result run={run} />}
        {tab === 'usage' && <UsageTables run={run} flow={flow} visits={visits} />}
      </div>
    </div>
  )
}

function Heading({ run }: { run: Run }) {
  const { parent, forkedFrom, flow } = run
  const { session, caller } = run.place
  const links = [
    flow.id && {
      label: `${flow.id}${flow.version ? `@${flow.version}` : ''}`,
      go: () => navigate.flow(flow.id ?? '', flow.version),
    },
    parent && { label: t('parentRun'), go: () => navigate.run(parent.run) },
    forkedFrom && { label: t('forkedFrom', { id: forkedFrom }), go: () => navigate.run(forkedFrom) },
    session && { label: t('openSession'), go: () => navigate.session(session) },
    caller && caller !== session && { label: t('openCaller'), go: () => navigate.session(caller) },
  ]
  return (
    <PageHeading
      title={flowName(run)}
      back={t('allRuns')}
      onBack={navigate.runs}
      actions={<RunActions run={run} />}
      badges={
        <>
          <StatePill state={run.state} failedItems={run.failedItems} />
          <RunBadges run={run} />
        </>
      }
    >
      <div className="tw-runs-links">
        <button type="button" className="tw-mono" title={t('copyId')} onClick={() => copyText(run.id)}>
          {run.id}
        </button>
        {links.map(
          (link) =>
            link && (
              <button key={link.label} type="button" className="tw-link" onClick={() => attempt(link.go())}>
                {link.label}
              </button>
            ),
        )}
      </div>
    </PageHeading>
  )
}

function Notices({ run, flow, visits, onShow }: RunProps & { onShow(visit: number | undefined): void }) {
  const { culprit } = run
  const { resume, dialog } = useResume(run)
  const partial = run.state === 'done' ? visits.filter((visit) => failedItemsOf(visit) && !visit.superseded) : []
  const [first] = partial
  const count = partial.reduce((sum, visit) => sum + failedItemsOf(visit), 0)
  const steps = [...new Set(partial.slice(0, STEPS_NAMED).map((visit) => stepName(flow, visit.step)))]
  const where = [...steps, ...(partial.length > STEPS_NAMED ? ['…'] : [])].join(', ')
  return (
    <>
      {run.dry && <Notice tone="accent">{t('rehearsalHint')}</Notice>}
      {run.closing && (
        <Notice
          tone={run.closing.state === 'done' ? 'accent' : 'warn'}
          title={t(`closing.${run.closing.state as Ending}`)}
        >
          {run.closing.reason && said(run.closing.reason)}
        </Notice>
      )}
      {run.reason && (
        <FaultNotice
          fault={run.reason}
          tone={stateTone(run.state)}
          actions={
            visits.some((visit) => visit.id === culprit) && (
              <Button small onClick={() => onShow(culprit)}>
                {t('showStep')}
              </Button>
            )
          }
        />
      )}
      {first && (
        <Notice
          tone="warn"
          title={t('failedItems', { count: run.failedItems ?? count, step: where })}
          actions={
            <>
              <Button small onClick={() => onShow(first.id)}>
                {t('showFailed')}
              </Button>
              <Button small icon={RotateCw} onClick={resume}>
                {t('retryFailed')}
              </Button>
            </>
          }
        >
          {t('retryHint')}
        </Notice>
      )}
      <RunJobs run={run} />
      <WindowWait run={run} />
      <RunNotices id={run.id} />
      <Attention run={run} />
      {dialog}
    </>
  )
}

function Selected({ run, flow, visit, onClose }: Omit<RunProps, 'visits'> & { visit: VisitView; onClose(): void }) {
  return (
    <div className="tw-runs-pane">
      <header className="tw-row">
        <KindIcon kind={visit.kind} />
        <h3 className="tw-clip">{visitName(flow, visit)}</h3>
        <span className="tw-grow tw-small tw-faint">{kindLabel(visit.kind)}</span>
        <IconButton icon={X} label={common('close')} onClick={onClose} />
      </header>
      <VisitDetails run={run} visit={visit} />
    </div>
  )
}

function Result({ run }: { run: Run }) {
  const address = { id: run.id, stamp: stageOf(run) }
  return (
    <div className="tw-runs-pane">
      <Files id={run.id} stamp={`${address.stamp} ${run.finished}`} />
      <Value of="output" none={t(isOver(run) ? 'noOutput' : 'noOutputYet')} {...address} />
      <Value of="input" {...address} />
      <StartedBy run={run} />
      <Facts
        rows={[
          [t('started'), `${formatTime(run.startedAt ?? run.createdAt)} · ${t(`origin.${run.origin}`)}`],
          [t('folder'), run.place.cwd],
        ]}
      />
    </div>
  )
}
