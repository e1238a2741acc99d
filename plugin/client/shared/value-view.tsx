import { ChevronLeft, ChevronRight, Copy, Download } from 'lucide-react'
import { type ReactNode, useMemo, useState } from 'react'
import { IconButton } from './buttons.tsx'
import { copyText } from './toast.ts'
import { common, phrases } from './words.ts'

/** A browser needs seconds to lay out megabytes of text. */
const PAGE_CHARS = 20_000

const t = phrases({
  page: ['Part {page} of {pages}', '第 {page} / {pages} 段'],
  previous: ['Previous part', '上一段'],
  next: ['Next part', '下一段'],
  last: ['End', '末尾'],
})

export function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }))
  Object.assign(document.createElement('a'), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

/** Shows any value as plain text, never as markup. */
export function ValueView({ value }: { value: unknown }): ReactNode {
  const isText = typeof value === 'string'
  const text = useMemo(() => (typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? '')), [value])
  const [wanted, setPage] = useState(0)
  const pages = Math.max(1, Math.ceil(text.length / PAGE_CHARS))
  const page = Math.min(wanted, pages - 1)
  // A part never begins in the middle of a character.
  const startOf = (part: number) => part * PAGE_CHARS + Number((text.codePointAt(part * PAGE_CHARS - 1) ?? 0) > 0xffff)
  return (
    <div className="tw-value">
      <pre key={page} className="tw-mono">
        {text.slice(startOf(page), startOf(page + 1))}
      </pre>
      <div className="tw-value-tools">
        <IconButton small icon={Copy} label={common('copy')} onClick={() => copyText(text)} />
        <IconButton
          small
          icon={Download}
          label={common('download')}
          onClick={() => download(isText ? 'value.txt' : 'value.json', text)}
        />
      </div>
      {pages > 1 && (
        <div className="tw-row tw-small tw-value-pages">
          <span className="tw-grow tw-faint">{t('page', { page: page + 1, pages })}</span>
          <button type="button" className="tw-link" onClick={() => setPage(pages - 1)}>
            {t('last')}
          </button>
          <IconButton
            icon={ChevronLeft}
            label={t('previous')}
            disabled={page === 0}
            onClick={() => setPage(page - 1)}
          />
          <IconButton
            icon={ChevronRight}
            label={t('next')}
            disabled={page === pages - 1}
            onClick={() => setPage(page + 1)}
          />
        </div>
      )}
    </div>
  )
}
