import { type HTMLAttributes, type MouseEvent, useRef } from 'react'
import type { Workbench } from './workbench.ts'

/**
 * A double click on a card goes to its first field. The first click opens the inspector, which can cover or move the
 * card, so the second is taken here and not by whatever has come under the pointer.
 */
export function useCardDoubleClick(bench: Workbench): HTMLAttributes<HTMLElement> {
  const first = useRef<string>()
  const take = (event: MouseEvent) => {
    if (event.detail !== 2 || first.current === undefined) return
    event.preventDefault()
    event.stopPropagation()
    if (event.type === 'mousedown') bench.inspect(first.current, true)
  }
  return {
    onClickCapture: take,
    onMouseDownCapture(event) {
      const card = event.target instanceof Element ? event.target.closest<HTMLElement>('[data-step], .nodrag') : null
      if (event.detail === 1) first.current = card?.dataset.step
      take(event)
    },
  }
}
