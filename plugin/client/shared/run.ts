import { isOutage, watch } from 'dsh-turnwise/client'
import { useEffect, useState } from 'react'
import type { Fault, Run, RunState, VisitView } from '../../protocol.generated.ts'

export interface LiveRun {
  run?: Run
  /** In the order of their ids. One that did not change keeps its identity. */
  visits: VisitView[]
  error?: Fault
}

const NO_RUN: LiveRun = { visits: [] }

export const isActive = (state: RunState | undefined): boolean =>
  state === 'queued' || state === 'running' || state === 'waiting'

export function useRun(id: string | undefined): LiveRun {
  const [held, setHeld] = useState<LiveRun & { id?: string }>(NO_RUN)
  useEffect(() => {
    if (!id) return
    const byId = new Map<number, VisitView>()
    let latest = NO_RUN
    return watch('run.get', { id }, (answer) => {
      if (answer.ok) {
        const { run, visits } = answer.value
        for (const visit of visits) byId.set(visit.id, visit)
        latest = { run, visits: visits.length ? [...byId.values()].sort((a, b) => a.id - b.id) : latest.visits }
      } else {
        latest = { ...(isOutage(answer.error) ? latest : NO_RUN), error: answer.error }
      }
      setHeld({ ...latest, id })
    })
  }, [id])
  return held.id === id ? held : NO_RUN
}
