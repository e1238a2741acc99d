import { ArrowUpRight } from 'lucide-react'
import type { Run } from '../../protocol.generated.ts'
import { Button, Notice, navigate } from '../shared/index.ts'
import { CheckpointAnswer } from './checkpoint-answer.tsx'
import { t } from './words.ts'

/** What a run wants from a person. Checkpoints come one at a time, as an `each` can have thousands waiting. */
export function Attention({ run }: { run: Run }) {
  const [checkpoint] = run.checkpoints
  const [asking] = run.questions
  const others = run.checkpoints.length - 1
  return (
    <>
      {checkpoint && (
        <div className="tw-runs-checkpoint">
          <CheckpointAnswer key={`${checkpoint.run} ${checkpoint.visit}`} {...checkpoint} />
          {others > 0 && <p className="tw-small tw-faint">{t('otherCheckpoints', { count: others })}</p>}
        </div>
      )}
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
    </>
  )
}
