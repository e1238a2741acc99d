import { ChevronLeft, ChevronRight, Copy, Download } from 'lucide-react'
import { type ReactNode, useMemo, useState } from 'react'
import type { Excerpt } from '../../protocol.generated.ts'
import { IconButton } from './buttons.tsx'
import { attempt, copyText } from './toast.ts'
import { common, phrases } from './words.ts'

/** A browser needs seconds to lay out megabytes of text. */
const PAGE_CHARS = 20_000

const t = phrases({
  page: ['Part {page} of {pages}', '第 {page} / {pages} 段'],
  previous: ['Previous part', '上一段'],
  next: ['Next part', '下一段'],
  last: ['End', '末尾'],
})

export function download(name: string, ...parts: BlobPart[]): void {
  const href = URL.createObjectURL(new Blob(parts, { type: 'application/octet-stream' }))
  Object.assign(document.createElement('a'), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

interface ExcerptProps {
  excerpt: Excerpt
  /** Gives one part of the text, or all of it. */
  read(part?: number): string | Promise<string>
}

/** Shows a text a part at a time, never as markup. */
export function ExcerptView({ excerpt, read }: ExcerptProps): ReactNode {
  const { parts, isText } = excerpt
  const [turned, setTurned] = useState<{ of: Excerpt; page: number; text: string }>()
  const { page, text } = turned?.of === excerpt ? turned : { page: 0, text: excerpt.text }
  const turnTo = async (page: number) => setTurned({ of: excerpt, page, text: await read(page) })
  return (
    <div className="tw-value">
      <pre key={page} className="tw-mono">
        {text}
      </pre>
      <div className="tw-value-tools">
        <IconButton small icon={Copy} label={common('copy')} onClick={() => copyText(read())} />
        <IconButton
          small
          icon={Download}
          label={common('download')}
          onClick={async () => download(isText ? 'value.txt' : 'value.json', await read())}
        />
      </div>
      {parts > 1 && (
        <div className="tw-row tw-small tw-value-pages">
          <span className="tw-grow tw-faint">{t('page', { page: page + 1, pages: parts })}</span>
          <button type="button" className="tw-link" onClick={() => attempt(turnTo(parts - 1))}>
            {t('last')}
          </button>
          <IconButton icon={ChevronLeft} label={t('previous')} disabled={page === 0} onClick={() => turnTo(page - 1)} />
          <IconButton
            icon={ChevronRight}
            label={t('next')}
            disabled={page === parts - 1}
            onClick={() => turnTo(page + 1)}
          />
        </div>
      )}
    </div>
  )
}

/** Shows a value that the page holds whole. */
export function ValueView({ value }: { value: unknown }): ReactNode {
  const shown = useMemo((): ExcerptProps => {
    const isText = typeof value === 'string'
    const text = isText ? value : JSON.stringify(value, null, 2)
    // A part never begins in the middle of a character.
    const startOf = (part: number) =>
      part * PAGE_CHARS + Number((text.codePointAt(part * PAGE_CHARS - 1) ?? 0) > 0xffff)
    const read = (part?: number) => (part === undefined ? text : text.slice(startOf(part), startOf(part + 1)))
    return { excerpt: { text: read(0), parts: Math.ceil(text.length / PAGE_CHARS), isText }, read }
  }, [value])
  return <ExcerptView {...shown} />
}
