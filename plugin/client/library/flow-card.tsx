import type { ReactNode } from 'react'
import type { Entry, Example } from '../../protocol.generated.ts'
import { attempt, Badge } from '../shared/index.ts'
import { hasDraft } from './entries.ts'
import { wordsOf } from './shipped.ts'
import { t } from './words.ts'

interface Props {
  flow: Entry | Example
  onOpen(): unknown
  action?: ReactNode
  children?: ReactNode
}

/** The title's button covers the card, so that the card can hold a second button. */
export function FlowCard({ flow, onOpen, action, children }: Props) {
  const { name, description } = wordsOf(flow)
  return (
    <li className="tw-library-card">
      <div className="tw-row">
        <button
          type="button"
          className="tw-library-open tw-clip tw-grow"
          title={name}
          onClick={() => attempt(onOpen())}
        >
          {name}
        </button>
        {action}
      </div>
      <p>{description || t('noDescription')}</p>
      {children && <div className="tw-row tw-wrap tw-small tw-faint">{children}</div>}
    </li>
  )
}

export function EntryFacts({ entry }: { entry: Entry }) {
  return (
    <>
      {entry.published && !entry.file && <Badge tone="ok">v{entry.published}</Badge>}
      {hasDraft(entry) && <Badge tone="warn">{t('draft')}</Badge>}
      {entry.builtin && <Badge>{t('builtin')}</Badge>}
      {entry.file && <Badge tone="accent">{t('workspace')}</Badge>}
      <span>{t('steps', { count: entry.steps })}</span>
      {entry.tags.map((tag) => (
        <span key={tag}>#{tag}</span>
      ))}
    </>
  )
}
