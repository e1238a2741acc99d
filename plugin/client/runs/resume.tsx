import { type ReactNode, useState } from 'react'
import type { Run } from '../../protocol.generated.ts'
import { call, common, InputsDialog, type JsonObject } from '../shared/index.ts'
import { t } from './words.ts'

/** Resumes a run. A session's flow adopts the edits on its canvas, so `dialog` first asks for any new inputs. */
export function useResume({ id }: Run): { resume(): Promise<void>; dialog: ReactNode } {
  const [schemas, ask] = useState<JsonObject>()

  async function resume(): Promise<void> {
    const wanted = await call('run.inputs', { id })
    if (Object.keys(wanted).length > 0) ask(wanted)
    else await call('run.resume', { id })
  }

  const dialog = schemas && (
    <InputsDialog
      title={t('newInputs')}
      action={common('resume')}
      schemas={schemas}
      onSubmit={(inputs) => call('run.resume', { id, inputs })}
      onClose={() => ask(undefined)}
    />
  )
  return { resume, dialog }
}
