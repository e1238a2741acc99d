import { type ReactNode, useId, useState } from 'react'
import { FaultNotice, type Params, useSnapshot } from '../../shared/index.ts'
import { RowList } from '../row-list.tsx'
import { FileRow } from './file-list.tsx'
import { namesOf } from './merge-button.tsx'
import { t } from './words.ts'

const CHOICES = ['restore', 'keep'] as const

type Choice = (typeof CHOICES)[number]

interface ForkFiles {
  view: ReactNode
  /** Nothing, while a choice is needed and has not been made. The view then asks for it. */
  read(): { files?: Choice } | undefined
}

/** Asks whether a fork takes back what the steps that it runs again have changed. Neither answer is the default. */
export function useForkFiles(request: Params<'run.forkFiles'>): ForkFiles {
  const { value, error } = useSnapshot('run.forkFiles', request)
  const [picked, pick] = useState<Choice>()
  const [isMissed, setMissed] = useState(false)
  const name = useId()
  const { files = [], conflicts = [] } = value ?? {}
  const isAsked = files.length > 0 || conflicts.length > 0 || error !== undefined
  const canRestore = conflicts.length === 0 && !error
  const choice = picked === 'restore' && !canRestore ? undefined : picked

  function read(): ReturnType<ForkFiles['read']> {
    setMissed(true)
    return isAsked && !choice ? undefined : { files: isAsked ? choice : undefined }
  }

  const view = isAsked && (
    <fieldset className="tw-changes-fork">
      <legend>{canRestore ? t('forkFiles', { count: files.length }) : t('forkChanged')}</legend>
      {error && <FaultNotice fault={error} tone="warn" />}
      {files.length > 0 && (
        <div className="tw-changes-list">
          <RowList
            label={t('changedFiles')}
            count={files.length}
            selected={-1}
            onSelect={() => {}}
            row={(index) => files[index] && <FileRow file={files[index]} />}
          />
        </div>
      )}
      {CHOICES.map((value) => (
        <label key={value} className="tw-row">
          <input
            type="radio"
            name={name}
            checked={choice === value}
            disabled={value === 'restore' && !canRestore}
            onChange={() => pick(value)}
          />
          {t(value)}
        </label>
      ))}
      {conflicts.length > 0 && <p className="tw-small tw-faint">{t('cannotRestore', { files: namesOf(conflicts) })}</p>}
      {isMissed && !choice && <p className="tw-small tw-field-error">{t('chooseFiles')}</p>}
    </fieldset>
  )
  return { view, read }
}
