import { Check, X } from 'lucide-react'
import type { JsonValue } from '../../protocol.generated.ts'
import {
  Button,
  call,
  FaultNotice,
  formatDuration,
  SchemaForm,
  useNow,
  useSchemaForm,
  useSnapshot,
  ValueView,
} from '../shared/index.ts'
import { t } from './words.ts'

interface Question {
  note?: string
  show?: JsonValue
  form?: Record<string, JsonValue>
}

interface Props {
  run: string
  visit: number
}

export function CheckpointAnswer({ run, visit, stamp }: Props & { stamp: string }) {
  const { value, error } = useSnapshot('visit.get', { id: run, visit }, stamp)
  if (!value) return error && <FaultNotice fault={error} />
  return <Answer run={run} visit={visit} question={(value.input ?? {}) as Question} deadline={value.visit.deadline} />
}

function Answer({ run, visit, question, deadline }: Props & { question: Question; deadline?: number }) {
  const form = useSchemaForm(question.form)
  const now = useNow(deadline !== undefined)

  async function approve(): Promise<void> {
    const values = form.read()
    if (values) await call('run.answer', { id: run, visit, approve: true, values })
  }

  return (
    <div className="tw-stack tw-runs-answer">
      {question.note && <p className="tw-runs-note">{question.note}</p>}
      {question.show !== undefined && question.show !== '' && <ValueView value={question.show} />}
      {Object.keys(form.schemas).length > 0 && <SchemaForm form={form} />}
      <div className="tw-row tw-wrap">
        <Button small variant="primary" icon={Check} onClick={approve}>
          {t('continue')}
        </Button>
        <Button small icon={X} onClick={() => call('run.answer', { id: run, visit, approve: false })}>
          {t('reject')}
        </Button>
        {deadline !== undefined && (
          <span className="tw-small tw-faint">
            {t('answerBy', { time: formatDuration(Math.max(0, deadline - now)) })}
          </span>
        )}
      </div>
    </div>
  )
}
