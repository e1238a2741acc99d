// Hands the edits of a session's flow to its run while that works, but never a half-typed one.
import { useEffect, useMemo, useRef, useState } from 'react'
import { useStore } from 'zustand'
import type { Fault, Flow, Run, SessionFlow, Source } from '../../../protocol.generated.ts'
import { call, type FlowSource, isActive, useSnapshot } from '../../shared/index.ts'
import { linksOf, stepIn } from '../draft/graph.ts'
import { type Workbench, workbenchFor } from '../workbench.ts'

/** Why a run at work does not have the flow that is shown. `typing` ends when the form or the YAML view is closed. */
export type Gap = 'typing' | 'other' | Fault

interface LiveEdits {
  source: FlowSource
  bench: Workbench
  /** The flow as the run has it. */
  ran?: Flow
  gap?: Gap
  /** The flow leads on from a step of the run to one that the run has never had. */
  hasAddedSteps: boolean
}

/** Where the cards lie makes no difference to a run. */
const meaningOf = (flow: Flow | undefined): string | undefined =>
  JSON.stringify(flow, (key, value) => (key === 'at' && Array.isArray(value) ? undefined : value))

export function useLiveEdits({ session, revision, document }: SessionFlow, run: Run | undefined): LiveEdits {
  const active = isActive(run?.state)
  /** The run was at work when an edit was begun, and has yet to take it. */
  const owed = useRef(false)
  const [handed, setHanded] = useState<{ revision: number; refusal?: Fault }>()

  const save = async (next: Source, edited: number) => {
    const draft = bench.isComposing
    const { content } = bench.draft.state
    const saved = await call('session.save', { session, revision: edited, source: next, draft, goOn: owed.current })
    if (draft) return saved
    setHanded({ revision: saved.revision, refusal: saved.notApplied })
    // An edit that was made meanwhile is still owed.
    owed.current &&= !!saved.notApplied || bench.draft.state.content !== content
    return saved
  }
  const source: FlowSource = { key: `session:${session}`, revision, document, save }
  const bench: Workbench = workbenchFor(source)
  const composing = useStore(bench.view, () => bench.isComposing)
  const dirty = useStore(bench.draft.store, (state) => state.dirty || state.waiting)

  // A run that a person has to resume takes the flow then.
  const takesEdits = active || run?.state === 'done'
  // biome-ignore lint/correctness/useExhaustiveDependencies: nothing is owed to the next run either
  useEffect(() => {
    owed.current = false
  }, [run?.id, takesEdits])
  useEffect(() => {
    if (!active) return
    return bench.draft.store.subscribe((state, before) => {
      owed.current ||= state.past !== before.past && state.dirty
    })
  }, [bench, active])
  useEffect(() => {
    if (!composing && owed.current) void bench.draft.saveAgain()
  }, [bench, composing])

  const ran = useSnapshot('run.flow', run ? { id: run.id } : null, String(run?.revision)).value
  const { flow } = document
  const differs = useMemo(() => active && !!ran && meaningOf(ran) !== meaningOf(flow), [active, ran, flow])
  const hasAddedSteps = useMemo(
    () => !!ran && linksOf(flow ?? {}).some(({ from, to }) => stepIn(ran, from) && !stepIn(ran, to)),
    [ran, flow],
  )

  function gapNow(): Gap | undefined {
    if (!differs) return undefined
    if (handed?.revision === revision) return handed.refusal
    if (composing && owed.current) return 'typing'
    return dirty ? undefined : 'other'
  }
  return { source, bench, ran, gap: gapNow(), hasAddedSteps }
}
