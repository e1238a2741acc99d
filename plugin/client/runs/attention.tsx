import { ArrowUpRight, ChevronRight } from 'lucide-react'
import { useState } from 'react'
import type { Run, VisitRef } from '../../protocol.generated.ts'
import { Button, IconButton, Notice, navigate, Surface } from '../shared/index.ts'
import { CheckpointAnswer } from './checkpoint-answer.tsx'
import { needsPerson } from './facts.ts'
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

/** What a run wants from a person. */
export function Attention({ run }: { run: Run }) {
  const [asking] = run.questions
  if (!needsPerson(run)) return null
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
