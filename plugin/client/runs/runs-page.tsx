import { ChevronLeft, ChevronRight, History } from 'lucide-react'
import { useState } from 'react'
import type { ListRuns, Run, RunState } from '../../protocol.generated.ts'
import { wordsOf } from '../library/shipped.ts'
import { useWorkspace } from '../panel/workspace.ts'
import {
  Button,
  Empty,
  formatTime,
  formatUsage,
  navigate,
  QueryFault,
  Select,
  StatePill,
  Switch,
  said,
  stateLabel,
  useLive,
} from '../shared/index.ts'
import { Progress, RunBadges, Section, WorkedTime } from './bits.tsx'
import { FINISHED, flowName, UNFINISHED } from './facts.ts'
import { NotifySwitch } from './notifications.tsx'
import { t } from './words.ts'

const PAGE = 25

export interface RunFilter {
  flow: string
  state: RunState | ''
  subRuns: boolean
}

export const ALL_RUNS: RunFilter = { flow: '', state: '', subRuns: false }

interface Props {
  filter: RunFilter
  onFilter(filter: RunFilter): void
}

export function RunsPage({ filter, onFilter }: Props) {
  const flows = useLive('library.list', { cwd: useWorkspace() }).value ?? []
  return (
    <div className="tw-runs-list">
      <div className="tw-row tw-wrap tw-runs-filters">
        <Select
          aria-label={t('flow')}
          options={[
            { value: '', label: t('allFlows') },
            ...flows.map((flow) => ({ value: flow.id, label: wordsOf(flow).name })),
          ]}
          value={filter.flow}
          onChange={(flow) => onFilter({ ...filter, flow })}
        />
        <Select<RunFilter['state']>
          aria-label={t('state')}
          options={[
            { value: '', label: t('allStates') },
            ...[...UNFINISHED, ...FINISHED].map((value) => ({ value, label: stateLabel(value) })),
          ]}
          value={filter.state}
          onChange={(state) => onFilter({ ...filter, state })}
        />
        <Switch
          checked={filter.subRuns}
          label={t('subRuns')}
          onChange={(subRuns) => onFilter({ ...filter, subRuns })}
        />
        <span className="tw-grow" />
        <NotifySwitch />
      </div>
      <RunTables key={JSON.stringify(filter)} filter={filter} />
    </div>
  )
}

/** One live page of runs. One more than a page is asked for, to know whether older ones exist. */
function useRunPage(filter: RunFilter, among: RunState[]) {
  const [cursors, setCursors] = useState<string[]>([])
  const states = among.filter((state) => !filter.state || state === filter.state)
  const query: ListRuns = { flow: filter.flow || undefined, subRuns: filter.subRuns, states, before: cursors.at(-1) }
  const { value, error } = useLive('run.list', states.length ? { ...query, limit: PAGE + 1 } : null)
  const last = value?.[PAGE] && value[PAGE - 1]
  return {
    error,
    runs: value?.slice(0, PAGE) ?? [],
    empty: !states.length || (value?.length === 0 && !cursors.length),
    newer: cursors.length ? () => setCursors(cursors.slice(0, -1)) : undefined,
    older: last ? () => setCursors([...cursors, last.id]) : undefined,
  }
}

export function RunTables({ filter }: { filter: RunFilter }) {
  const queue = useRunPage(filter, UNFINISHED)
  const history = useRunPage(filter, FINISHED)
  const error = queue.error ?? history.error
  if (queue.empty && history.empty) {
    return <Empty icon={History} title={t(filter.state ? 'noMatch' : 'noRuns')} hint={t('noRunsHint')} />
  }
  return (
    <>
      <QueryFault error={error} />
      <RunTable title={t('queue')} {...queue} />
      <RunTable title={t('history')} {...history} />
    </>
  )
}

function RunTable({ title, runs, newer, older }: { title: string } & ReturnType<typeof useRunPage>) {
  if (!runs.length && !newer) return null
  const pager = (newer || older) && (
    <div className="tw-row">
      <Button small variant="ghost" icon={ChevronLeft} disabled={!newer} onClick={newer}>
        {t('newer')}
      </Button>
      <Button small variant="ghost" icon={ChevronRight} disabled={!older} onClick={older}>
        {t('older')}
      </Button>
    </div>
  )
  return (
    <Section title={title} aside={pager}>
      <ul className="tw-runs-table">
        {runs.map((run) => (
          <RunRow key={run.id} run={run} />
        ))}
      </ul>
    </Section>
  )
}

function RunRow({ run }: { run: Run }) {
  return (
    <li>
      <button type="button" onClick={() => navigate.run(run.id)}>
        <span>
          <StatePill state={run.state} failedItems={run.failedItems} />
        </span>
        <span className="tw-runs-what">
          <span className="tw-row">
            <strong className="tw-clip">{flowName(run)}</strong>
            <span className="tw-small tw-faint tw-runs-roomy">{run.flow.version}</span>
            <RunBadges run={run} />
          </span>
          <span className="tw-small tw-faint tw-clip">
            <span className="tw-mono">{run.id}</span> · {t(`origin.${run.origin}`)}
            {run.reason && ` · ${said(run.reason)}`}
          </span>
        </span>
        <span className="tw-runs-roomy">
          <Progress run={run} />
        </span>
        <span className="tw-runs-figure tw-runs-roomy">{run.usage.tokens > 0 && formatUsage(run.usage)}</span>
        <span className="tw-runs-figure">
          <span>{formatTime(run.createdAt)}</span>
          <span className="tw-faint">
            <WorkedTime run={run} />
          </span>
        </span>
      </button>
    </li>
  )
}
