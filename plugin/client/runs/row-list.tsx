import { useVirtualizer } from '@tanstack/react-virtual'
import { type KeyboardEvent, memo, type ReactNode, useEffect, useRef } from 'react'

const ROW_HEIGHT = 34

interface Props {
  label: string
  count: number
  /** -1 for none. */
  selected: number
  onSelect(index: number): void
  row(index: number): ReactNode
  /** Keep the newest row in view, unless the reader has scrolled away from it. */
  follow?: boolean
  onFirstRow?(index: number): void
}

/** Scrolling draws only the rows that come into view. */
const Row = memo(({ row, index }: Pick<Props, 'row'> & { index: number }) => row(index))

/** A list box that draws only the rows in view. */
export function RowList({ label, count, selected, onSelect, row, follow, onFirstRow }: Props) {
  const box = useRef<HTMLDivElement>(null)
  const following = useRef(true)
  const lastTop = useRef(0)
  const rows = useVirtualizer({
    count,
    getScrollElement: () => box.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  })
  const visible = rows.getVirtualItems()
  const first = visible[0]?.index ?? 0

  useEffect(() => onFirstRow?.(first), [onFirstRow, first])
  useEffect(() => {
    if (selected >= 0) rows.scrollToIndex(selected)
  }, [rows, selected])
  useEffect(() => {
    if (follow && following.current) box.current?.scrollTo({ top: count * ROW_HEIGHT })
  }, [follow, count])

  function move(event: KeyboardEvent): void {
    const index = { ArrowUp: selected - 1, ArrowDown: selected + 1, Home: 0, End: count - 1 }[event.key]
    if (index === undefined) return
    event.preventDefault()
    const within = Math.max(0, Math.min(count - 1, index))
    rows.scrollToIndex(within)
    onSelect(within)
  }

  return (
    <div
      ref={box}
      className="tw-runs-rows"
      role="listbox"
      aria-label={label}
      tabIndex={0}
      onKeyDown={move}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        // Rows can arrive between a scroll and its event, so only a move upwards counts as leaving the end.
        const atEnd = scrollHeight - scrollTop - clientHeight < ROW_HEIGHT
        following.current = atEnd || (following.current && scrollTop >= lastTop.current)
        lastTop.current = scrollTop
      }}
    >
      <div style={{ height: rows.getTotalSize() }}>
        {visible.map(({ index, start }) => (
          // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the box keeps the focus, as rows come and go
          <div
            key={index}
            role="option"
            aria-selected={index === selected}
            aria-posinset={index + 1}
            aria-setsize={count}
            style={{ height: ROW_HEIGHT, top: start }}
            onClick={() => onSelect(index)}
          >
            <Row row={row} index={index} />
          </div>
        ))}
      </div>
    </div>
  )
}
