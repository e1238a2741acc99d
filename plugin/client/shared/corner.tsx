import { type ReactNode, useLayoutEffect, useRef, useState } from 'react'
import css from './corner.css'
import { Surface } from './surface.tsx'

const MARGIN = 16

/** How far from the window's bottom `box` must stay, to be clear of every composer. */
function clearance(box: HTMLElement): number {
  const { left, right, height } = box.getBoundingClientRect()
  const top = window.innerHeight - MARGIN - height
  const covered = [...document.querySelectorAll('[data-composer-seat]')]
    .map((seat) => seat.getBoundingClientRect())
    .filter((seat) => seat.height > 0 && seat.right > left && seat.left < right && seat.bottom > top)
  return Math.max(MARGIN, ...covered.map((seat) => window.innerHeight - seat.top + MARGIN / 2))
}

/** The window's bottom right corner, lifted where it would cover a composer. */
export function Corner({ css: more = '', children }: { css?: string; children: ReactNode }): ReactNode {
  const box = useRef<HTMLDivElement>(null)
  const [bottom, setBottom] = useState(MARGIN)
  useLayoutEffect(() => {
    const element = box.current
    if (!element) return
    let frame = 0
    const sizes = new ResizeObserver(() => setBottom(clearance(element)))
    // Composers come and go with the session on screen.
    const observe = () => {
      frame = 0
      for (const seen of [element, document.body, ...document.querySelectorAll('[data-composer-seat]')]) {
        sizes.observe(seen)
      }
      setBottom(clearance(element))
    }
    const changes = new MutationObserver(() => {
      frame ||= requestAnimationFrame(observe)
    })
    changes.observe(document.body, { childList: true, subtree: true })
    observe()
    return () => {
      cancelAnimationFrame(frame)
      changes.disconnect()
      sizes.disconnect()
    }
  }, [])
  return (
    <Surface css={css + more}>
      <div ref={box} className="tw-corner" style={{ bottom }}>
        {children}
      </div>
    </Surface>
  )
}
