import { type ReactNode, useMemo, useState } from 'react'
import type { Flow, Run, VisitView } from '../../protocol.generated.ts'
import { common, Empty, formatTokens, Input, isActive, useNow, visitTone } from '../shared/index.ts'
import { Duration, FailedFilter } from './bits.tsx'
import { hasFailed, visitName } from './facts.ts'
import { RowList } from './row-list.tsx'
import { VisitRow } from './visit-row.tsx'
import { t } from './words.ts'

interface Props {
  run: Run
  flow: Flow | undefined
  visits: VisitView[]
  selected: number | undefined
  onSelect(visit: number | undefined): void
}

export function Timeline({ run, flow, visits, selected, onSelect }: Props) {
  const [search, setSearch] = useState('')
  const [filter, setFilter] = useState<'all' | 'failed'>('all')
  // The last rows arrive together with the run's end.
  const [seenActive] = useState(isActive(run.state))
  const now = useNow(run.state === 'running')
  const shown = useMemo(() => {
    const wanted = search.trim().toLowerCase()
    const named = (visit: VisitView): boolean =>
      `${visit.step} ${visitName(flow, visit)}`.toLowerCase().includes(wanted)
    return visits.filter((visit) => (filter === 'all' || hasFailed(visit)) && (!wanted || named(visit)))
  }, [visits, flow, search, filter])

  const from = run.startedAt ?? run.createdAt
  const recorded = useMemo(
    () => visits.reduce((latest, visit) => Math.max(latest, visit.endedAt ?? visit.startedAt), 0),
    [visits],
  )
  const to = run.state === 'running' ? Math.max(now, recorded) : recorded
  const percent = (span: number): string => `${(100 * Math.max(0, span)) / Math.max(1, to - from)}%`

  function row(index: number): ReactNode {
    const visit = shown[index]
    if (!visit) return null
    return (
      <>
        <VisitRow run={run} flow={flow} visit={visit} />
        {visit.usage?.tokens ? (
          <span className="tw-small tw-faint tw-runs-roomy">{formatTokens(visit.usage.tokens)} tok</span>
        ) : null}
        <span className="tw-runs-span tw-runs-roomy" data-tw-tone={visitTone(visit)}>
          <span
            style={{
              left: percent(visit.startedAt - from),
              width: percent((visit.endedAt ?? to) - Math.max(from, visit.startedAt)),
            }}
          />
        </span>
        <Duration visit={visit} />
      </>
    )
  }

  return (
    <div className="tw-runs-timeline">
      <div className="tw-row">
        <Input
          type="search"
          aria-label={common('search')}
          placeholder={t('findStep')}
          value={search}
          onChange={setSearch}
        />
        <FailedFilter value={filter} onChange={setFilter} />
      </div>
      {shown.length ? (
        <RowList
          label={t('timeline')}
          count={shown.length}
          selected={shown.findIndex((visit) => visit.id === selected)}
          onSelect={(index) => onSelect(shown[index]?.id)}
          follow={(seenActive || isActive(run.state)) && selected === undefined}
          row={row}
        />
      ) : (
        <Empty title={t(visits.length ? 'noVisitMatch' : 'noVisits')} />
      )}
    </div>
  )
}
