import { ArrowUpRight, ChevronRight } from 'lucide-react'
import { useEffect, useState } from 'react'
import type { Run, VisitRef } from '../../protocol.generated.ts'
import { Button, createStore, IconButton, Notice, navigate, Surface, useLive, useStore } from '../shared/index.ts'
import { CheckpointAnswer } from './checkpoint-answer.tsx'
import { flowName } from './facts.ts'
import { NEEDING_PERSON, needsPerson } from './needs.ts'
import { css } from './style.ts'
import { t } from './words.ts'

const keyOf = ({ run, visit }: VisitRef): string => `${run} ${visit}`

/** One at a time, as an `each` can have thousands waiting. */
function Checkpoints({ run: { checkpoints: all, state } }: { run: Run }) {
  const [chosen, choose] = useState<VisitRef>()
  const at = Math.max(0, chosen ? all.map(keyOf).indexOf(keyOf(chosen)) : 0)
  const checkpoint = all[at]
  if (!checkpoint) return null
  return (
    <div className="tw-runs-checkpoint">
      {all.length > 1 && (
        <div className="tw-row tw-small tw-faint">
          {t('checkpointOf', { number: at + 1, count: all.length })}
          <IconButton small icon={ChevronRight} label={t('nextCheckpoint')} onClick={() => choose(all[at + 1])} />
        </div>
      )}
      <CheckpointAnswer key={keyOf(checkpoint)} stamp={state} {...checkpoint} />
    </div>
  )
}

function Requests({ run }: { run: Run }) {
  const [asking] = run.questions
  return (
    <Surface css={css} className="tw-stack">
      <Checkpoints run={run} />
      {asking && (
        <Notice
          tone="warn"
          actions={
            <Button small icon={ArrowUpRight} onClick={() => navigate.session(asking)}>
              {t('openSession')}
            </Button>
          }
        >
          {t('question')}
        </Notice>
      )}
    </Surface>
  )
}

/** The run whose requests can be seen outside the dock. */
const seenElsewhere = createStore<string | undefined>(undefined)

/** What a run wants from a person. */
export function Attention({ run }: { run: Run }) {
  const [box, setBox] = useState<Element | null>(null)
  useEffect(() => {
    if (!box) return
    // A sidebar that is closed keeps its views mounted.
    const sight = new IntersectionObserver((changes) =>
      seenElsewhere.set(changes.at(-1)?.isIntersecting ? run.id : undefined),
    )
    sight.observe(box)
    return () => {
      sight.disconnect()
      seenElsewhere.set(undefined)
    }
  }, [box, run.id])
  if (!needsPerson(run)) return null
  return (
    <div ref={setBox}>
      <Requests run={run} />
    </div>
  )
}

/** As `Attention`, unless the session's flow tab shows the same beside the dock. */
export function DockAttention({ run }: { run: Run }) {
  const isSeen = useStore(seenElsewhere) === run.id
  return needsPerson(run) && !isSeen && <Requests run={run} />
}

/** Leads to the runs that wait for a person, whichever session started them. */
export function WaitingRuns() {
  const runs = useLive('run.list', NEEDING_PERSON).value?.filter(needsPerson) ?? []
  const [first, second] = runs
  if (!first) return null
  return (
    <Notice
      tone="warn"
      actions={
        <Button small onClick={() => (second ? navigate.runs() : navigate.run(first.id))}>
          {t('showWaiting')}
        </Button>
      }
    >
      {second ? t('severalNeedYou') : t('oneNeedsYou', { name: flowName(first) })}
    </Notice>
  )
}
