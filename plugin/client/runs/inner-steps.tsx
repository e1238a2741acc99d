import { type ReactNode, useState } from 'react'
import type { Run, VisitView } from '../../protocol.generated.ts'
import { QueryFault, stageOf, useRun, useSnapshot } from '../shared/index.ts'
import { Duration, Section } from './bits.tsx'
import { RowList } from './row-list.tsx'
import { VisitRow } from './visit-row.tsx'
import { t } from './words.ts'

interface Props {
  /** The sub-run in which they work. */
  id: string
  details(run: Run, visit: VisitView): ReactNode
}

/** The steps of an item, of `on_failure` or `finally`, or of any other block. The one that failed is open at first. */
export function InnerSteps({ id, details }: Props): ReactNode {
  const { run, visits, error } = useRun(id)
  const flow = useSnapshot('run.flow', { id }, stageOf(run)).value
  const [chosen, choose] = useState<number>()
  if (!run) return <QueryFault error={error} />
  const selected = visits.findIndex((visit) => visit.id === (chosen ?? run.culprit))
  const open = visits[selected]

  function row(index: number): ReactNode {
    const visit = visits[index]
    if (!run || !visit) return null
    return (
      <>
        <VisitRow run={run} flow={flow} visit={visit} />
        <Duration visit={visit} />
      </>
    )
  }

  return (
    <Section title={t('steps')}>
      <div className="tw-runs-lanes">
        <RowList
          label={t('steps')}
          count={visits.length}
          selected={selected}
          onSelect={(index) => choose(visits[index]?.id)}
          row={row}
        />
      </div>
      {open && (
        <div key={open.id} className="tw-runs-lane">
          {details(run, open)}
        </div>
      )}
    </Section>
  )
}
