import { useState } from 'react'
import type { Diff, DiffLine } from '../../protocol.generated.ts'
import { FaultNotice, useLive } from '../shared/index.ts'
import { t } from './words.ts'

/** Unchanged lines that stay in view on each side of a change. */
const CONTEXT = 3

interface Stretch {
  start: number
  folded: boolean
  lines: DiffLine[]
}

function stretches(lines: DiffLine[]): Stretch[] {
  const all: Stretch[] = []
  for (const [index, line] of lines.entries()) {
    const folded = lines
      .slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1)
      .every(({ change }) => change === 'same')
    const last = all.at(-1)
    if (last?.folded === folded) last.lines.push(line)
    else all.push({ start: index, folded, lines: [line] })
  }
  return all
}

export function Changes(diff: Diff) {
  const { value: lines, error } = useLive('library.diff', diff)
  if (!lines) return error && <FaultNotice fault={error} />
  if (lines.every(({ change }) => change === 'same')) return <p className="tw-faint">{t('noChanges')}</p>
  return (
    <figure className="tw-library-diff" aria-label={t('changes')}>
      {stretches(lines).map((stretch) => (
        <Lines key={stretch.start} {...stretch} />
      ))}
    </figure>
  )
}

const TAGS = { same: 'span', added: 'ins', removed: 'del' } as const

function Lines({ folded, lines }: Stretch) {
  const [unfolded, setUnfolded] = useState(false)
  if (folded && !unfolded && lines.length > 1) {
    return (
      <button type="button" onClick={() => setUnfolded(true)}>
        {t('sameLines', { count: lines.length })}
      </button>
    )
  }
  return lines.map(({ change, text }, index) => {
    const Tag = TAGS[change]
    // biome-ignore lint/suspicious/noArrayIndexKey: a line has no identity but its place
    return <Tag key={index}>{text}</Tag>
  })
}
